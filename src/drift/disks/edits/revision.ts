import type { FileChange } from "../../../changes/change-set.ts";
import { compose, type Splice, splice } from "../../../hcl/edit/splice.ts";
import { overlay } from "../../../hcl/files.ts";
import { type Draft, draftOf, newFile } from "../../../rewrite/draft.ts";
import { EditContext, evaluateDeployment } from "../../../rewrite/site.ts";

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
  site: EditContext;
  private readonly splices = new Map<string, Splice[]>();

  constructor(readonly original: EditContext) {
    this.site = original;
  }

  advance(changes: readonly FileChange[]): void {
    if (changes.length === 0) return;
    const { files, deployment, surroundings } = this.site;
    const texts = changes.map((change) => {
      const { path } = change;
      const before = files.read(path)?.text ?? "";
      this.splices.set(path, compose(this.splices.get(path) ?? [], before, splicesOf(change)));
      return [path, { path, text: splice(before, splicesOf(change)) }] as const;
    });
    const edited = overlay(files, new Map(texts));
    this.site = new EditContext(edited, evaluateDeployment(edited, deployment), surroundings);
  }

  get draft(): Draft {
    const { files } = this.original;
    const edits = [...this.splices].flatMap(([path, splices]) =>
      splices.map((each) => ({ ...each, file: files.read(path) ?? newFile(path) })),
    );
    // Composed edits never overlap.
    return draftOf(files, edits) as Draft;
  }
}
