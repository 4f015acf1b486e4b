import { crc32 } from "node:zlib";
import { diffArrays } from "diff";
import type { TextEdit } from "./change-set.ts";

/** More differing lines than this are not an unrelated edit, and would be slow to compare. */
const MOST_DIFFERENCES = 1000;

/**
 * `length:checksum` for each line, which lets the journal recognise a line without holding its text.
 * The checksum covers the less indented lines above too, so that equal lines of different blocks differ.
 */
export function fingerprintsOf(text: string): string[] {
  const parents: { readonly indent: number; readonly checksum: number }[] = [];
  return text.split("\n").map((line) => {
    const indent = line.search(/[^\s-]/);
    const isStructure = indent >= 0 && !/^\s*(#|\/\/)/.test(line);
    if (!isStructure) return `${line.length}:${crc32(line).toString(36)}`;
    while ((parents.at(-1)?.indent ?? -1) >= indent) parents.pop();
    const checksum = crc32(line, parents.at(-1)?.checksum ?? 0);
    parents.push({ indent, checksum });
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
