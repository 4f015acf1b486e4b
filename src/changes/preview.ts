import { relative } from "node:path";
import type { Plain } from "../hcl/values.ts";
import { groupBy } from "../support/collections.ts";
import { printable } from "../support/text.ts";
import { type AttributePath, formatPath } from "../terraform/attribute-path.ts";
import { looksSecret } from "../terraform/secrets.ts";
import type { ChangeSet, StateChange } from "./change-set.ts";
import { resolveFiles } from "./file-edits.ts";
import { type PreviewLine, previewFile } from "./preview-file.ts";
import { maskValue } from "./redact.ts";

function shown(value: Plain | undefined, path: AttributePath): string {
  return value === undefined ? "(absent)" : JSON.stringify(maskValue(value, looksSecret(formatPath(path))));
}

function previewStateChange(change: StateChange): PreviewLine {
  switch (change.kind) {
    case "set": {
      const { path, expected, value } = change;
      const kind = value === undefined ? "removed" : "added";
      return { kind, text: `  ${formatPath(path)}: ${shown(expected, path)} -> ${shown(value, path)}` };
    }
    case "insert-element":
      return { kind: "added", text: `+ ${formatPath(change.path)}: ${shown(change.element, change.path)}` };
    case "remove-element":
      return { kind: "removed", text: `- ${formatPath(change.path)}: ${shown(change.element, change.path)}` };
    case "add-instance":
      return { kind: "added", text: "+ added to state" };
    case "remove-instance":
      return { kind: "removed", text: "- removed from state" };
  }
}

/** Reads the files, so it must be called before the change is written. Shows no line that does not change. */
export function previewChange(change: ChangeSet, { relativeTo }: { readonly relativeTo: string }): PreviewLine[] {
  const files = resolveFiles(change.files).flatMap((file) => previewFile(file, relative(relativeTo, file.change.path)));
  const state = [...groupBy(change.state, ({ address }) => address)].flatMap(([address, changes]): PreviewLine[] => [
    { kind: "header", text: `state of ${address}` },
    ...changes.map(previewStateChange),
  ]);
  return [...files, ...state].map(({ kind, text }) => ({ kind, text: printable(text) }));
}
