import { basename, dirname, join, resolve } from "node:path";
import type { FileChange, Intent } from "../changes/change-set.ts";
import { digestOf } from "../changes/file-edits.ts";
import { Blocks, blockLines, expression, type Fields, formatted, LINE_WIDTH } from "../hcl/block.ts";
import { indent, quote } from "../hcl/edit/render.ts";
import { isStrictlyValid } from "../hcl/edit/strict.ts";
import { stackOf } from "../hcl/terragrunt/stack.ts";
import { editContextOf } from "../project/neighbours.ts";
import type { Project } from "../project/project.ts";
import { describeHarm, proveChange } from "../rewrite/proof.ts";
import { groupBy } from "../support/collections.ts";
import { UserError } from "../support/errors.ts";
import { readText } from "../support/files.ts";
import { type ChosenProvider, REQUIREMENTS_FILE } from "./chosen-provider.ts";

/** Top-level blocks for one file. */
export interface Addition {
  readonly path: string;
  readonly text: string;
}

/** OpenTofu does not load `x.tf` beside an `x.tofu`, so new blocks go into that one. */
function asLoaded({ configuration, files }: Project, path: string): string {
  const twin = path.replace(/\.tf$/, ".tofu");
  return configuration.deployment.dialect === "tofu" && files.read(twin) ? twin : path;
}

export function importFile(project: Project, name = "imported.tf"): string {
  const { options, configuration, files } = project;
  const stack = stackOf(files, options.directory);
  if (stack)
    throw new UserError(
      `${options.directory}: Terragrunt generates this directory from ${stack}, so new blocks would be lost`,
      "Write the block in the unit's source, generate the stack again, and attach the guest with --vmid and --to.",
    );
  const path = resolve(options.directory, name);
  const extension = configuration.deployment.dialect === "tofu" ? /\.(tf|tofu)$/ : /\.tf$/;
  const isLoaded = extension.test(path) && !/^\.|(^|_)override\.\w+$/.test(basename(path));
  if (dirname(path) !== options.directory || !isLoaded)
    throw new UserError(
      `--file ${name}: not a file that the root module would load new blocks from`,
      "Name a .tf file in that directory, other than an override file.",
    );
  return asLoaded(project, path);
}

/** For a root module that does not require the provider yet. Credentials are left to the environment. */
export function requirementsFor(project: Project, { provider, block }: ChosenProvider, endpoint: string): Addition {
  const importer = provider.importer;
  const { insecure } = project.connectionOf(provider, block).trust;
  const settings = block ? [] : ["", ...blockLines('provider "proxmox"', importer.providerBlock(endpoint, insecure))];
  const found = project.versionOf(provider);
  const version = found.from === "nothing" ? importer.recommended.constraint : found.text;
  return {
    path: asLoaded(project, join(project.options.directory, REQUIREMENTS_FILE)),
    text: formatted([...requirementLines(importer.source, version), ...settings]),
  };
}

/** A file that exists is added to, with its own line endings. */
function appending(path: string, text: string): FileChange {
  const old = readText(path, 16);
  if (old === undefined) return { kind: "create", path, text };
  const gap = old.trim() === "" || /\n\r?\n$/.test(old) ? "" : old.endsWith("\n") ? "\n" : "\n\n";
  // A heredoc would take the file's line endings into its text.
  const ending = old.includes("\r\n") && !text.includes("<<-EOT\n") ? "\r\n" : "\n";
  const replacement = (gap + text).replaceAll("\n", ending);
  return { kind: "edit", path, digest: digestOf(old), edits: [{ start: old.length, expected: "", replacement }] };
}

/** The file changes, once they are known to add the intended blocks here and to alter nothing else anywhere. */
export async function provedFiles(
  project: Project,
  additions: readonly Addition[],
  intents: readonly Intent[],
): Promise<FileChange[]> {
  // One at a time, since the strict parser slows down on a long text.
  for (const { text } of additions) {
    if (!(await isStrictlyValid(text)))
      throw new UserError(
        "the blocks that tfpx made are not valid HCL, so nothing was written",
        "Please report this as a bug.",
      );
  }
  const files = [...groupBy(additions, ({ path }) => path)].map(([path, group]) =>
    appending(path, group.map(({ text }) => text).join("\n")),
  );
  const harms = files.length > 0 ? proveChange(await editContextOf(project), { files, intents }) : [];
  if (harms.length === 0) return files;
  throw new UserError(
    `the new blocks were not written: ${describeHarm(harms)}`,
    "Import into a root module that no other workspace or variable file shares, or write a block for this one alone and attach the guest with --to.",
  );
}

export function resourceLines(
  type: string,
  name: string,
  fields: Fields,
  ignored: readonly string[] | "all",
): string[] {
  const list = expression(ignored === "all" ? ignored : `[${ignored.join(", ")}]`);
  const lifecycle = new Blocks(ignored.length > 0 ? [{ ignore_changes: list }] : []);
  return blockLines(`resource ${quote(type)} ${quote(name)}`, { ...fields, lifecycle });
}

/** Text from the cluster cannot end the comment. */
export function commentLines(text: string): string[] {
  const lines = text.replace(/[\s\p{C}]+/gu, " ").match(new RegExp(`\\S.{0,${LINE_WIDTH - 3}}(?= |$)|\\S+`, "g")) ?? [];
  return lines.map((line) => `# ${line}`);
}

export function requirementLines(source: string, version: string): string[] {
  const entry = ["proxmox = {", ...indent([`source = ${quote(source)}`, `version = ${quote(version)}`]), "}"];
  return ["terraform {", ...indent(["required_providers {", ...indent(entry), "}"]), "}"];
}
