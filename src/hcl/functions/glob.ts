import { join } from "node:path";
import { COST, spend } from "../budget.ts";
import type { Files } from "../source.ts";
import { unsure } from "./builtin.ts";
import { boundedSearch } from "./search.ts";

/** Also ends a walk through a loop of symbolic links. */
const MOST_DIRECTORIES = 20_000;
const WILDCARDS: Readonly<Record<string, string>> = { "*": ".*", "?": "." };

function expandBraces(pattern: string): string[] {
  const match = /\{([^{}]*)\}/.exec(pattern);
  if (!match) return [pattern];
  return (match[1] ?? "").split(",").flatMap((choice) => expandBraces(pattern.replace(match[0], () => choice)));
}

function segmentPattern(segment: string): RegExp {
  const source = segment.replace(/\[\^?(?:\w(?:-\w)?)+\]|\*+|[^\w]/gu, (token) => {
    if (/^[[\\{}]$/.test(token)) unsure("this pattern of fileset");
    if (token.startsWith("[")) return token;
    return WILDCARDS[token.charAt(0)] ?? `\\u{${token.codePointAt(0)?.toString(16)}}`;
  });
  try {
    return new RegExp(`^${source}$`, "su");
  } catch {
    return unsure("this pattern of fileset");
  }
}

/** The files that match a pattern of `fileset`, as absolute paths. */
export function glob(files: Files, base: string, pattern: string): string[] {
  let visited = 0;
  function walk(directory: string, segments: readonly string[]): string[] {
    const [segment = "*", ...rest] = segments;
    if (rest.length > 0 && !/[*?[\\]/.test(segment)) return walk(join(directory, segment), rest);
    if (++visited > MOST_DIRECTORIES) unsure(`a fileset of more than ${MOST_DIRECTORIES} directories`);
    spend(COST.expression + files.list(directory).length * COST.element);
    const wanted = segmentPattern(segment);
    // It is anchored, so its first repetition takes the place of the search for a start.
    const shape = { choices: 0, repetitions: segment.split(/\*+/).length - 2 };
    const below = files.list(directory).flatMap(({ name, isDirectory }) => {
      const path = join(directory, name);
      if (segment === "**") return isDirectory ? walk(path, segments) : [];
      if (!boundedSearch(shape, name, () => wanted.test(name)) || isDirectory !== rest.length > 0) return [];
      return isDirectory ? walk(path, rest) : [path];
    });
    return segment === "**" ? [...walk(directory, rest), ...below] : below;
  }
  if (pattern.split(",").length > 16) unsure("this pattern of fileset");
  return expandBraces(pattern).flatMap((each) => walk(base, each.split("/")));
}
