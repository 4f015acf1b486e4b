import type { FileChange } from "../changes/change-set.ts";
import { compose, type Splice, splice } from "../hcl/edit/splice.ts";
import { overlay } from "../hcl/files.ts";
import type { Files } from "../hcl/source.ts";
import { type Draft, draftOf, newFile } from "./draft.ts";
import { EditContext, evaluateDeployment } from "./site.ts";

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
  private files: Files;
  private readonly rounds: (readonly FileChange[])[] = [];
  private readonly splices = new Map<string, Splice[]>();

  constructor(readonly original: EditContext) {
    this.evaluated = original;
    this.files = original.files;
  }

  /** The configuration as it is now. It is evaluated only if another round asks. */
  get site(): EditContext {
    const { deployment, surroundings } = this.original;
    this.evaluated ??= new EditContext(this.files, evaluateDeployment(this.files, deployment), surroundings);
    return this.evaluated;
  }

  advance(changes: readonly FileChange[]): void {
    if (changes.length === 0) return;
    const texts = changes.map((change) => {
      const { path } = change;
      const before = this.files.read(path)?.text ?? "";
      this.splices.set(path, compose(this.splices.get(path) ?? [], before, splicesOf(change)));
      return [path, change.kind === "delete" ? undefined : { path, text: splice(before, splicesOf(change)) }] as const;
    });
    this.files = overlay(this.files, new Map(texts));
    this.evaluated = undefined;
    this.rounds.push(changes);
  }

  get draft(): Draft {
    if (this.rounds.length < 2) return { files: this.files, changes: this.rounds.flat() };
    const { files } = this.original;
    const edits = [...this.splices].flatMap(([path, splices]) =>
      splices.map((each) => ({ ...each, file: files.read(path) ?? newFile(path) })),
    );
    // Composed edits never overlap.
    return draftOf(files, edits) as Draft;
  }
}
