import { dirname, join, sep } from "node:path";
import { remember } from "./collections.ts";
import { escapeRegExp } from "./text.ts";

/** A line of a file. */
export interface Location {
  /** Absolute. */
  readonly path: string;
  readonly line: number;
}

/** An offset into one version of a file. */
export interface Position {
  readonly file: { readonly path: string; readonly text: string };
  readonly start: number;
}

const lineStarts = new WeakMap<Position["file"], number[]>();

/** Counting from 1. */
export function lineOf({ file, start }: Position): number {
  const starts = remember(lineStarts, file, () => [0, ...Array.from(file.text.matchAll(/\n/g), (at) => at.index + 1)]);
  let [low, high] = [0, starts.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((starts[middle] ?? 0) <= start) low = middle;
    else high = middle;
  }
  return low + 1;
}

export function locate(at: Position | Location): Location {
  return "file" in at ? { path: at.file.path, line: lineOf(at) } : at;
}

/** `path:line`, for messages. Output shortens the path when it prints one. */
export function locationOf(at: Position | Location): string {
  const { path, line } = locate(at);
  return `${path}:${line}`;
}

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
