import { createHash } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { syncDirectory, writeAtomically, writing } from "../support/atomic-file.ts";
import { groupBy } from "../support/collections.ts";
import { UserError } from "../support/errors.ts";
import { readText } from "../support/files.ts";
import { locationOf } from "../support/location.ts";
import type { FileChange, TextEdit } from "./change-set.ts";

const FILE_LIMIT_MIB = 64;

/** A file change together with the file's whole text, which is undefined where there is no file. */
export interface ResolvedFile {
  readonly change: FileChange;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

/** What a change expects is no longer there. */
export class StaleChange extends UserError {
  constructor(problem: string) {
    super(
      problem,
      "Nothing was changed. Run the command that made this change again, so that it starts from what is there now.",
    );
  }
}

export function digestOf(text: string): string {
  return `sha256:${createHash("sha256").update(text).digest("hex")}`;
}

export function currentText(path: string): string | undefined {
  return readText(path, FILE_LIMIT_MIB);
}

/** Resolves links in as much of a path as exists. */
export function realPath(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}

function applyEdits(path: string, text: string, edits: readonly TextEdit[]): string {
  let [result, end] = ["", 0];
  for (const { start, expected, replacement } of edits) {
    if (start < end) throw new StaleChange(`${path}: the edits overlap or are out of order`);
    if (start > text.length || !text.startsWith(expected, start)) {
      throw new StaleChange(`${locationOf({ file: { path, text }, start })}: no longer holds the text to be replaced`);
    }
    result += text.slice(end, start) + replacement;
    end = start + expected.length;
  }
  return result + text.slice(end);
}

export function invertEdits(edits: readonly TextEdit[]): TextEdit[] {
  let shift = 0;
  return edits.map(({ start, expected, replacement }) => {
    const inverse = { start: start + shift, expected: replacement, replacement: expected };
    shift += replacement.length - expected.length;
    return inverse;
  });
}

function resolveFile(change: FileChange): ResolvedFile {
  const { path } = change;
  const entry = writing(path, () => lstatSync(path, { throwIfNoEntry: false }));
  if (change.kind === "create") {
    if (entry) throw new StaleChange(`${path}: already exists`);
    return { change, before: undefined, after: change.text };
  }
  const before = currentText(path);
  if (before === undefined) throw new StaleChange(`${path}: no longer exists`);
  if (change.kind === "delete") {
    if (before !== change.text || entry?.isSymbolicLink()) throw new StaleChange(`${path}: has been edited since`);
    return { change, before, after: undefined };
  }
  if (change.digest !== undefined && change.digest !== digestOf(before)) {
    throw new StaleChange(`${path}: is not the text that this change was made for; it, or its line endings, changed`);
  }
  return { change, before, after: applyEdits(path, before, change.edits) };
}

/** Checks what each change expects, and gives each file's text before and after. Writes nothing. */
export function resolveFiles(files: readonly FileChange[]): ResolvedFile[] {
  for (const [path, changes] of groupBy(files, (file) => realPath(file.path))) {
    if (changes.length > 1) throw new StaleChange(`${path}: is named twice in one change`);
  }
  return files.map(resolveFile).filter(({ before, after }) => before !== after);
}

export function writeFile({ change, after }: ResolvedFile): void {
  const { path } = change;
  writing(path, () => {
    if (after === undefined) {
      rmSync(path);
      syncDirectory(dirname(path));
    } else {
      mkdirSync(dirname(path), { recursive: true });
      writeAtomically(path, after, change.kind === "create" ? change.mode : undefined);
    }
  });
}
