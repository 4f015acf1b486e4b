import { basename } from "node:path";
import { insertAt, removeLines, replace } from "../../hcl/edit/structure.ts";
import { type Files, lineEndingOf, type SourceFile, type Span, type SpanEdit, textOf } from "../../hcl/source.ts";
import { parseFile } from "../../hcl/syntax/parse.ts";
import { groupBy } from "../../support/collections.ts";
import { newFile } from "../draft.ts";
import { DECLARATIONS_FILE, VALUES_FILE } from "./wrapper.ts";

const HEADER = "# Pins hold resources where they were moved outside Terraform. `tfpx sync-nodes` keeps this file.";

/** Top-level blocks and arguments to add to or remove from files, which are created and deleted as needed. */
export class Declarations {
  private readonly added = new Map<string, { lines: string[]; like: SourceFile }>();
  private readonly removed: Span[] = [];

  constructor(private readonly files: Files) {}

  /** @param like The file whose line endings a new one takes. */
  add(path: string, lines: readonly string[], like: SourceFile): void {
    this.added.set(path, { lines: [...(this.added.get(path)?.lines ?? []), "", ...lines], like });
  }

  remove(declaration: Span): void {
    this.removed.push(declaration);
  }

  edits(): SpanEdit[] {
    const removals = [...groupBy(this.removed, ({ file }) => file)].flatMap(([file, spans]) => {
      const { blocks, attributes } = parseFile(file);
      const isOwn = [DECLARATIONS_FILE, VALUES_FILE].includes(basename(file.path));
      const isEmptied = isOwn && !this.added.has(file.path) && spans.length === blocks.length + attributes.size;
      const hasOwnComments =
        spans.reduce((text, span) => text.replace(textOf(span), ""), file.text.replace(HEADER, "")).trim() !== "";
      if (isEmptied && !hasOwnComments) return [replace({ file, start: 0, end: file.text.length }, "")];
      return spans.map((span) => (isOwn ? withBlankLineBefore(span) : (removeLines(span) ?? replace(span, ""))));
    });
    const additions = [...this.added].map(([path, { lines, like }]) => {
      const existing = this.files.read(path);
      const text = [...(existing ? [] : [HEADER]), ...lines, ""].join(lineEndingOf(existing ?? like));
      return insertAt(existing ?? newFile(path), existing?.text.length ?? 0, text);
    });
    return [...removals, ...additions];
  }
}

function withBlankLineBefore({ file, start, end }: Span): SpanEdit {
  return replace({ file, start: file.text.slice(0, start).trimEnd().length, end }, "");
}
