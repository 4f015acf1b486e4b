import * as z from "zod/mini";
import type { SourceFile } from "../hcl/source.ts";
import type { Plain } from "../hcl/values.ts";
import { writeAtomically } from "../support/atomic-file.ts";
import { UserError } from "../support/errors.ts";
import { lineOf } from "../support/location.ts";
import { formatPath } from "../terraform/attribute-path.ts";
import { looksSecret } from "../terraform/secrets.ts";
import type { ChangeSet, Destination, StateChange } from "./change-set.ts";
import { currentText, digestOf, type ResolvedFile, resolveFiles } from "./file-edits.ts";
import { maskSecrets, maskValue } from "./redact.ts";
import {
  changeShape,
  editSchema,
  formatStored,
  isInFormat,
  parseStored,
  reachOf,
  type StoredFormat,
  storedPath,
  wholeFileSchema,
} from "./stored.ts";
import { checkChange } from "./write.ts";

const savedSchema = z.object({
  /** `workspace` is null for a change made with `--state`, and `lineage` when there was no state. */
  for: z.object({ workspace: z.nullable(z.string()), lineage: z.nullable(z.string()) }),
  files: z.array(z.discriminatedUnion("kind", [editSchema, wholeFileSchema])),
  ...changeShape,
});

type Saved = z.infer<typeof savedSchema>;

const SAVED_FORMAT: StoredFormat<Saved> = {
  name: "tfpx saved change",
  version: 1,
  schema: savedSchema,
  ifDamaged: "Name a file that was written with --out, or save the change again.",
};

/** A saved change may come from someone else, so it reaches only the repository's own files. */
function confined(directory: string, path: string): string {
  const { target, outside, into } = reachOf(directory, path);
  if (outside) {
    throw new UserError(
      `${path}: a saved change cannot reach outside ${outside}, which is the repository, or without one the root module`,
      "Make the change directly, without --out.",
    );
  }
  if (into) throw new UserError(`${path}: a saved change cannot reach into ${into}`, "Do not apply this change.");
  return target;
}

async function identityOf({ store }: Destination): Promise<Saved["for"]> {
  const { location } = store.backend;
  const { lineage = null } = await store.document();
  return { workspace: "workspace" in location ? location.workspace : null, lineage };
}

function isSecret(name: string, ...values: (Plain | undefined)[]): boolean {
  return JSON.stringify(values.map((value) => maskValue(value ?? null, looksSecret(name)))) !== JSON.stringify(values);
}

function stateHoldsSecret(change: StateChange): boolean {
  if (change.kind === "set") return isSecret(formatPath(change.path), change.expected, change.value);
  if ("element" in change) return isSecret(formatPath(change.path), change.element);
  return (change.kind === "add-instance" && !!change.secrets) || isSecret("", change.instance);
}

function fileHoldsSecret({ change }: ResolvedFile): boolean {
  const texts =
    change.kind === "edit" ? change.edits.flatMap((edit) => [edit.expected, edit.replacement]) : [change.text];
  return texts.flatMap((text) => text.split(/\r?\n/)).some((line) => maskSecrets(line) !== line);
}

function assertNoSecret({ state, intents }: ChangeSet, files: readonly ResolvedFile[]): void {
  const place =
    files.find(fileHoldsSecret)?.change.path ??
    state.find(stateHoldsSecret)?.address ??
    intents.find(({ argument = "", value }) => isSecret(argument, value))?.address;
  if (place === undefined) return;
  throw new UserError(
    `${place}: the change would carry what looks like a secret, so it cannot be saved`,
    "Review it with --dry-run, then make it without --out.",
  );
}

function savedFile({ change, before = "" }: ResolvedFile, directory: string): Saved["files"][number] {
  const path = storedPath(directory, change.path);
  confined(directory, path);
  if (change.kind === "delete") return { kind: "delete", path, text: change.text };
  if (change.kind === "create") return { kind: "create", path, text: change.text, mode: change.mode };
  const file: SourceFile = { path, text: before };
  // The line is for the reviewer; `start` is what counts.
  const edits = change.edits.map((edit) => ({ line: lineOf({ file, start: edit.start }), ...edit }));
  return { kind: "edit", path, digest: digestOf(before), edits };
}

/** For `--out`. It replaces an earlier saved change or an empty file, and nothing else. */
export async function saveChange(change: ChangeSet, file: string, destination: Destination): Promise<void> {
  const old = currentText(file);
  if (old && !isInFormat(old, SAVED_FORMAT)) {
    throw new UserError(`${file}: exists and is not a saved change`, "Name another file after --out.");
  }
  await checkChange(change, destination);
  const resolved = resolveFiles(change.files);
  assertNoSecret(change, resolved);
  const identity = await identityOf(destination);
  const { summary, files: _, ...rest } = savedSchema.parse({ ...change, files: [], for: identity });
  const files = resolved.map((each) => savedFile(each, destination.directory));
  writeAtomically(file, formatStored(SAVED_FORMAT, { summary, ...rest, files }));
}

function assertSameState(file: string, saved: Saved["for"], actual: Saved["for"]): void {
  if (saved.workspace !== null && actual.workspace !== null && saved.workspace !== actual.workspace) {
    throw new UserError(
      `${file}: saved for workspace "${saved.workspace}", but "${actual.workspace}" is selected`,
      "Select that workspace, or set TF_WORKSPACE.",
    );
  }
  if (saved.lineage !== null && saved.lineage !== actual.lineage) {
    throw new UserError(
      `${file}: saved for another state (lineage ${saved.lineage}, not ${actual.lineage ?? "none"})`,
      "Apply it in the root module and with the state that it was saved for.",
    );
  }
}

/** For `apply-patch`. The change has been checked against the files and the state, and nothing has been written. */
export async function loadChange(file: string, destination: Destination): Promise<ChangeSet> {
  const text = currentText(file);
  if (text === undefined) throw new UserError(`${file}: no such file`, SAVED_FORMAT.ifDamaged);
  const { for: identity, files, ...rest } = parseStored(file, text, SAVED_FORMAT);
  const change = {
    ...rest,
    files: files.map((each) => ({ ...each, path: confined(destination.directory, each.path) })),
  };
  assertSameState(file, identity, await identityOf(destination));
  await checkChange(change, destination);
  return change;
}
