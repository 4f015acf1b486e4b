import type { FileChange } from "../changes/change-set.ts";
import { digestOf, realPath, resolveFiles } from "../changes/file-edits.ts";
import { alignment } from "../hcl/edit/align.ts";
import { compose, inOrder, overlap, type Splice, splice } from "../hcl/edit/splice.ts";
import { overlay } from "../hcl/files.ts";
import type { Files, SourceFile, SpanEdit } from "../hcl/source.ts";
import { isHclFile, isJson } from "../hcl/syntax/parse.ts";
import { groupBy, remember } from "../support/collections.ts";
import { EditContext, evaluateDeployment } from "./context.ts";

/** Edits applied in memory. */
export interface Draft {
  readonly files: Files;
  readonly changes: readonly FileChange[];
}

/** Edit this to create a file. A file whose whole text is removed is deleted. */
export function newFile(path: string): SourceFile {
  return { path, text: "" };
}

const alignedFiles = new WeakMap<SourceFile, boolean>();

/** A file that `fmt` accepted must stay so. Any other keeps its owner's spacing. */
function keepingAlignment(file: SourceFile, edits: readonly Splice[]): readonly Splice[] {
  if (!isHclFile(file.path) || isJson(file)) return edits;
  if (!remember(alignedFiles, file, () => alignment(file.text).length === 0)) return edits;
  const edited = splice(file.text, edits);
  return compose(edits, edited, alignment(edited));
}

function changeOf(file: SourceFile, exists: boolean, edits: readonly Splice[], text: string): FileChange {
  const { path } = file;
  if (!exists) return { kind: "create", path, text };
  if (text === "") return { kind: "delete", path, text: file.text };
  const textEdits = edits.map(({ start, end, text: replacement }) => ({
    start,
    expected: file.text.slice(start, end),
    replacement,
  }));
  return {
    kind: "edit",
    path,
    digest: digestOf(file.text),
    edits: textEdits.filter(({ expected, replacement }) => expected !== replacement),
  };
}

/** Undefined if two edits overlap. */
export function draftOf(base: Files, edits: readonly SpanEdit[]): Draft | undefined {
  const changed = new Map<string, SourceFile | undefined>();
  const changes: FileChange[] = [];
  for (const [path, group] of groupBy(edits, (edit) => edit.file.path)) {
    const ordered = inOrder(group);
    if (overlap(ordered)) return undefined;
    const existing = base.read(path);
    const file = existing ?? newFile(path);
    const final = keepingAlignment(file, ordered);
    const text = splice(file.text, final);
    if (text === file.text) continue;
    changed.set(path, text === "" ? undefined : { path, text });
    changes.push(changeOf(file, !!existing, final, text));
  }
  return { files: overlay(base, changed), changes };
}

/** The draft of changes that were made earlier, such as a saved one. */
export function draftOfChanges(base: Files, changes: readonly FileChange[]): Draft {
  const changed = resolveFiles(changes).map(({ change, after }): [string, SourceFile | undefined] => {
    const path = realPath(change.path);
    return [path, after === undefined ? undefined : { path, text: after }];
  });
  return { files: overlay(base, new Map(changed)), changes };
}

function splicesOf(change: FileChange): Splice[] {
  if (change.kind === "create") return [{ start: 0, end: 0, text: change.text }];
  if (change.kind === "delete") return [{ start: 0, end: change.text.length, text: "" }];
  return change.edits.map(({ start, expected, replacement }) => ({
    start,
    end: start + expected.length,
    text: replacement,
  }));
}

/** Edits made one round after another, each on the result of the last, and kept as one change of the original. */
export class Revision {
  private evaluated: EditContext | undefined;
  private readonly rounds: (readonly FileChange[])[] = [];

  constructor(private readonly original: EditContext) {
    this.evaluated = original;
  }

  /** The configuration as it is now. It is evaluated only if another round asks. */
  get context(): EditContext {
    const { deployment, surroundings } = this.original;
    if (this.evaluated) return this.evaluated;
    const { files } = this.compose();
    this.evaluated = new EditContext(files, evaluateDeployment(files, deployment), surroundings);
    return this.evaluated;
  }

  get changes(): readonly FileChange[] {
    return this.rounds.length < 2 ? this.rounds.flat() : this.compose().changes;
  }

  advance(changes: readonly FileChange[]): void {
    if (changes.length === 0) return;
    this.rounds.push(changes);
    this.evaluated = undefined;
  }

  private compose(): Draft {
    const { files } = this.original;
    const edits = [...groupBy(this.rounds.flat(), ({ path }) => path)].flatMap(([path, own]) => {
      const file = files.read(path) ?? newFile(path);
      const all = own.map(splicesOf).reduce((first, next) => compose(first, splice(file.text, first), next));
      return all.map((each) => ({ ...each, file }));
    });
    // Composed edits never overlap.
    return draftOf(files, edits) as Draft;
  }
}
