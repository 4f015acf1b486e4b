import { dirname, join, sep } from "node:path";
import { escapeRegExp } from "../../support/text.ts";

const LEVELS_UP = 3;

/** Makes the absolute paths in a message relative, if they are below the working directory or near it. */
export function shortenPaths(text: string, cwd: string): string {
  let [result, directory] = [text, cwd];
  // One level below the root, as in /home, a relative path would no longer be the clearer one.
  const isNear = (level: number): boolean =>
    dirname(directory) !== directory && (level === 0 || dirname(dirname(directory)) !== dirname(directory));
  for (let level = 0; level <= LEVELS_UP && isNear(level); level++) {
    const prefix = escapeRegExp(join(directory, sep));
    result = result.replace(new RegExp(`(?<![\\w./-])${prefix}`, "g"), `..${sep}`.repeat(level));
    directory = dirname(directory);
  }
  return result;
}
