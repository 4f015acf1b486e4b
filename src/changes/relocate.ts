import { crc32 } from "node:zlib";
import { diffArrays } from "diff";
import type { TextEdit } from "./change-set.ts";

/** More differing lines than this are not an unrelated edit, and would be slow to compare. */
const MOST_DIFFERENCES = 1000;

/** The first line of a list item or of a nested block, which has no name to tell it from its like. */
const NAMELESS = /^\s*-\s|(?:^\s+(?:[\w-]+\s*)?|[[,]\s*)\{\s*(?:(?:#|\/\/).*\s*)?$/;

/** Undefined for blank lines and comments. A YAML item may be indented no further than its key. */
function depthOf(line: string): number | undefined {
  const [, indent = "", first] = /^(\s*)(#|\/\/|-\s|\S)?/.exec(line) ?? [];
  if (first === undefined || first === "#" || first === "//") return undefined;
  return indent.length + (first.startsWith("-") ? 0.5 : 0);
}

/**
 * `length:checksum` for each line, which lets the journal recognise a line without holding its text.
 * The checksum covers the headers of the blocks around the line, and all of a block that has no name,
 * so that one guest's line is never taken for the equal line of another.
 */
export function fingerprintsOf(text: string): string[] {
  const lines = text.split("\n");
  const depths = lines.map(depthOf);
  const blockAt = (start: number, depth: number): string => {
    let end = start + 1;
    while (end < lines.length && (depths[end] ?? Infinity) > depth) end++;
    return lines.slice(start, end).join("\n").trimEnd();
  };
  const parents: { readonly depth: number; readonly checksum: number }[] = [];
  return lines.map((line, index) => {
    const depth = depths[index];
    if (depth === undefined) return `${line.length}:${crc32(line).toString(36)}`;
    while ((parents.at(-1)?.depth ?? -1) >= depth) parents.pop();
    const checksum = crc32(NAMELESS.test(line) ? blockAt(index, depth) : line, parents.at(-1)?.checksum ?? 0);
    parents.push({ depth, checksum });
    return `${line.length}:${checksum.toString(36)}`;
  });
}

/** Where each old line is now, unless lines have been moved around, which a diff takes for edits of other lines. */
function matchLines(old: string[], now: string[]): (number | undefined)[] | undefined {
  const parts = diffArrays(old, now, { maxEditLength: MOST_DIFFERENCES });
  const removed = new Set(parts?.flatMap((part) => (part.removed ? part.value : [])));
  if (parts?.some((part) => part.added && part.value.some((line) => removed.has(line)))) return undefined;
  let position = 0;
  return parts?.flatMap(({ added, removed, value }) => {
    if (added) position += value.length;
    return added ? [] : value.map(() => (removed ? undefined : position++));
  });
}

/** A line whose match depends on the end from which the files are compared has no certain match. */
function certainMatches(old: string[], now: string[]): (number | undefined)[] {
  const backward = matchLines(old.toReversed(), now.toReversed())?.reverse() ?? [];
  return (matchLines(old, now) ?? []).map((line, index) =>
    line !== undefined && backward[index] === now.length - 1 - line ? line : undefined,
  );
}

function lineStarts(fingerprints: readonly string[]): number[] {
  const starts = [0];
  for (const line of fingerprints) starts.push((starts.at(-1) ?? 0) + Number.parseInt(line, 10) + 1);
  return starts;
}

/** Moves edits made for a text with these fingerprints onto `text`. Undefined unless all their lines are untouched. */
export function relocate(edits: readonly TextEdit[], old: string[], text: string): TextEdit[] | undefined {
  const now = fingerprintsOf(text);
  const [matches, oldStarts, starts] = [certainMatches(old, now), lineStarts(old), lineStarts(now)];
  const moved: TextEdit[] = [];
  let first = 0;
  for (const edit of edits) {
    while ((oldStarts[first + 1] ?? Infinity) <= edit.start) first++;
    const lines = matches.slice(first, first + edit.expected.replace(/\n$/, "").split("\n").length);
    const [line] = lines;
    if (line === undefined || lines.some((each, offset) => each !== line + offset)) return undefined;
    moved.push({ ...edit, start: edit.start - (oldStarts[first] ?? 0) + (starts[line] ?? 0) });
  }
  return moved;
}
