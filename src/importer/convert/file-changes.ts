// From a module's edits to the changes of its files, or to the files of its copy.
import { dirname, join, relative, sep } from "node:path";
import type { FileChange, TextEdit } from "../../changes/change-set.ts";
import { digestOf } from "../../changes/file-edits.ts";
import { isConfigurationFile } from "../../hcl/configuration/definition.ts";
import { inOrder, type Splice, splice } from "../../hcl/edit/splice.ts";
import { isStrictlyValid } from "../../hcl/edit/strict.ts";
import { type Files, lineEndingOf, type SourceFile, textOf } from "../../hcl/source.ts";
import type { Block } from "../../hcl/syntax/ast.ts";
import { parseFile } from "../../hcl/syntax/parse.ts";
import { isInside } from "../../rewrite/context.ts";
import { attempt, ifPossible, UserError } from "../../support/errors.ts";
import type { Findings } from "./findings.ts";
import type { ModuleText } from "./modules.ts";
import { filesOfModule } from "./shared-modules.ts";

type ConvertedFiles = ReadonlyMap<SourceFile, { readonly edits: readonly TextEdit[]; readonly text: string }>;

export interface WrittenFile {
  readonly change: FileChange;
  readonly text: string;
}

/** Narrows an edit to the lines that differ, so that the preview and the journal hold no more than they must. */
function narrowed({ text: whole }: SourceFile, { start, end, text }: Splice): Splice {
  const old = whole.slice(start, end);
  let [head, tail] = [0, 0];
  while (head < old.length && old[head] === text[head]) head++;
  head = old.lastIndexOf("\n", head - 1) + 1;
  while (tail < Math.min(old.length, text.length) - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  tail = Math.max(
    0,
    tail -
      old
        .slice(old.length - tail)
        .concat("\n")
        .indexOf("\n"),
  );
  return { start: start + head, end: end - tail, text: text.slice(head, text.length - tail) };
}

/** The files that differ, each with its own line endings. */
export function convertedFiles(all: ReadonlyMap<SourceFile, readonly Splice[]>): ConvertedFiles {
  const entries = [...all].flatMap(([file, found]) => {
    const ending = lineEndingOf(file);
    const narrow = found.map((edit) => narrowed(file, { ...edit, text: edit.text.replace(/\r?\n/g, ending) }));
    const ordered = inOrder(narrow).filter((edit) => edit.text !== textOf({ ...edit, file }));
    const edits = ordered.map((edit) => ({
      start: edit.start,
      expected: textOf({ ...edit, file }),
      replacement: edit.text,
    }));
    return edits.length > 0 ? [[file, { edits, text: splice(file.text, ordered) }] as const] : [];
  });
  return new Map(entries);
}

export function inPlace({ definition }: ModuleText, converted: ConvertedFiles, findings: Findings): WrittenFile[] {
  return [...converted].map(([file, { edits, text }]) => {
    if (dirname(file.path) !== definition.directory) {
      const message = `${definition.directory} has a link to this file, which other modules may have too`;
      findings.refuse(
        { file, start: 0, end: 0 },
        message,
        "Put a copy of the file in the link's place, and convert again.",
      );
    }
    return { change: { kind: "edit", path: file.path, edits, digest: digestOf(file.text) }, text };
  });
}

export function asCopy(
  { definition: { directory }, bodies, callers }: ModuleText,
  converted: ConvertedFiles,
  { files, root, place, findings }: { files: Files; root: string; place: string; findings: Findings },
): WrittenFile[] {
  const refuse = (reason: string): void =>
    findings.refuse(
      callers[0]?.call as Block,
      `the module must be copied, and ${reason}`,
      "Copy the module by hand, call the copy here, and convert again.",
    );
  return filesOfModule(files, directory).flatMap(({ path: original, mode }): WrittenFile[] => {
    const [name = ""] = relative(directory, original).split(sep);
    const isNeeded = isConfigurationFile(name) || bodies.some(({ file }) => file.text.includes(`/${name}`));
    // A module that holds the root module is often a whole repository.
    if (isInside(directory, root) && !isNeeded) return [];
    const file = attempt(() => files.read(original));
    if (file instanceof UserError && isNeeded) refuse(file.message);
    if (!file || file instanceof UserError) return [];
    const { text } = converted.get(file) ?? file;
    if (dirname(place) !== dirname(directory) && text.includes("path.module}/.."))
      refuse("it reads files outside its own directory");
    return [{ change: { kind: "create", path: join(place, relative(directory, original)), text, mode }, text }];
  });
}

export function assertParses(file: SourceFile): void {
  if (ifPossible(() => parseFile(file)) && isStrictlyValid(file.text.replace(/^\uFEFF/, ""))) return;
  throw new UserError(
    `${file.path}: the converted text would not parse`,
    "Nothing was changed. This is a fault in tfpx; please report it with this file.",
  );
}
