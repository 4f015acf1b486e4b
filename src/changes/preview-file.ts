import { diffArrays } from "diff";
import type { SourceFile } from "../hcl/source.ts";
import { lineOf } from "../support/location.ts";
import { counted } from "../support/text.ts";
import type { TextEdit } from "./change-set.ts";
import type { ResolvedFile } from "./file-edits.ts";
import { elide, maskSecrets } from "./redact.ts";

/** `text` is complete, with its `+` or `-`, and safe to print; `kind` chooses the colour. */
export interface PreviewLine {
  readonly kind: "header" | "hunk" | "added" | "removed" | "note";
  readonly text: string;
}

/** Edits that share lines. */
interface Group {
  readonly line: number;
  lastLine: number;
  readonly edits: TextEdit[];
}

/** A run of changed lines, with the numbers of its first line before and after. */
interface Hunk {
  readonly from: number;
  readonly to: number;
  readonly removed: string[];
  readonly added: string[];
}

function groupEdits(file: SourceFile, edits: readonly TextEdit[]): Group[] {
  const groups: Group[] = [];
  for (const edit of edits) {
    const line = lineOf({ file, start: edit.start });
    const lastLine = lineOf({ file, start: edit.start + edit.expected.length });
    const last = groups.at(-1);
    if (last?.lastLine === line) {
      last.edits.push(edit);
      last.lastLine = lastLine;
    } else groups.push({ line, lastLine, edits: [edit] });
  }
  return groups;
}

function isRealignment({ expected, replacement }: TextEdit): boolean {
  return /^[ \t]*$/.test(expected + replacement);
}

/** The group's lines before and after. Outside configuration files, the text around its spans is elided. */
function linesOf({ path, text }: SourceFile, group: Group): [string[], string[]] {
  const [isPrivate, hasKeys] = [!/\.(tf|tofu)$/.test(path), !/\.[ct]sv$/i.test(path)];
  // A realignment between a key and its value would part the two, and the key would be elided.
  const essential = group.edits.filter((edit) => !isRealignment(edit));
  const edits = isPrivate && essential.length > 0 && group.line === group.lastLine ? essential : group.edits;
  const firstStart = edits[0]?.start ?? 0;
  let end = firstStart === 0 ? 0 : text.lastIndexOf("\n", firstStart - 1) + 1;
  const keep = (until: number, endsLine: boolean): string => {
    const kept = text.slice(end, until);
    return isPrivate ? elide(kept, { startsLine: end === 0 || text[end - 1] === "\n", endsLine, hasKeys }) : kept;
  };
  let [before, after] = ["", ""];
  for (const { start, expected, replacement } of edits) {
    const kept = keep(start, false);
    [before, after, end] = [before + kept + expected, after + kept + replacement, start + expected.length];
  }
  const lineEnd = text.indexOf("\n", end);
  const rest = keep(lineEnd < 0 ? text.length : lineEnd, true);
  const split = (lines: string): string[] => (lines + rest).split("\n").map((line) => line.replace(/^\uFEFF|\r$/g, ""));
  return [split(before), split(after)];
}

/** Spacing outside strings does not count. */
function withoutSpacing(line: string): string {
  return line.replace(/("(?:[^"\\]|\\.)*")|\s+/g, "$1");
}

class Hunks {
  readonly all: Hunk[] = [];
  realigned = 0;
  /** How many lines the groups so far have added. */
  private shift = 0;

  add(line: number, before: string[], after: string[]): void {
    let [old, now] = [0, 0];
    for (const { added, removed, count } of diffArrays(before.map(withoutSpacing), after.map(withoutSpacing))) {
      const hunk = added || removed ? this.hunkAt(line + old, line + this.shift + now) : undefined;
      for (let index = 0; index < count; index++) {
        if (added) hunk?.added.push(after[now++] ?? "");
        else if (removed) hunk?.removed.push(before[old++] ?? "");
        else if (before[old++] !== after[now++]) this.realigned++;
      }
    }
    this.shift += after.length - before.length;
  }

  private hunkAt(from: number, to: number): Hunk {
    const last = this.all.at(-1);
    if (last && last.from + last.removed.length === from && last.to + last.added.length === to) return last;
    const hunk = { from, to, removed: [], added: [] };
    this.all.push(hunk);
    return hunk;
  }
}

/** As in a unified diff, an empty range is numbered by the line before it. */
function range(line: number, count: number): string {
  return count === 1 ? `${line}` : `${count === 0 ? line - 1 : line},${count}`;
}

function hunkLines({ from, to, removed, added }: Hunk): PreviewLine[] {
  return [
    { kind: "hunk", text: `@@ -${range(from, removed.length)} +${range(to, added.length)} @@` },
    ...removed.map((line) => ({ kind: "removed" as const, text: `-${maskSecrets(line)}` })),
    ...added.map((line) => ({ kind: "added" as const, text: `+${maskSecrets(line)}` })),
  ];
}

function wholeLines(text: string | undefined): string[] {
  return text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : [];
}

export function previewFile({ change, before, after }: ResolvedFile, name: string): PreviewLine[] {
  const hunks = new Hunks();
  if (change.kind === "edit") {
    const file = { path: change.path, text: before ?? "" };
    for (const group of groupEdits(file, change.edits)) hunks.add(group.line, ...linesOf(file, group));
  } else hunks.add(1, wholeLines(before), wholeLines(after));
  const remark = { edit: "", create: " (new file)", delete: " (deleted)" }[change.kind];
  const note = { kind: "note" as const, text: `${counted(hunks.realigned, "line")} realigned` };
  return [{ kind: "header", text: name + remark }, ...hunks.all.flatMap(hunkLines), ...(hunks.realigned ? [note] : [])];
}
