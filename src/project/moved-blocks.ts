import { join } from "node:path";
import type { Configuration } from "../hcl/configuration/configuration.ts";
import { lineEndingOf } from "../hcl/source.ts";
import { stackOf } from "../hcl/terragrunt/stack.ts";
import { type Cure, cure, type EditStep } from "../support/cure.ts";

export interface Move {
  readonly from: string;
  readonly to: string;
}

/** Appends `moved` blocks to moved.tf. No `from` may still be in the configuration, and no `to` in state. */
export function movedBlocksCure({ deployment, working }: Configuration, moves: readonly Move[]): Cure {
  const blocks = moves.map(({ from, to }) => `moved {\n  from = ${from}\n  to   = ${to}\n}\n`).join("\n");
  const [these, shown] = [moves.length === 1 ? "this block" : "these blocks", `\n\n${blocks}`];
  // Terragrunt copies a unit's own files over its module's, but writes a stack's units anew.
  if (stackOf(working.files, deployment.directory)) return cure`Add ${these} to the unit's module:${shown}`;
  const inModule = (name: string): string => join(working.directory, name);
  const name = deployment.dialect === "tofu" && working.files.read(inModule("moved.tofu")) ? "moved.tofu" : "moved.tf";
  const file = working.files.read(inModule(name));
  if (file && working.unit && !file.path.startsWith(deployment.directory))
    return cure`Add ${these} to ${file.path}:${shown}`;
  const end = file?.text.length ?? 0;
  const text = file?.text
    ? `${file.text.endsWith("\n") ? "" : "\n"}\n${blocks}`.replaceAll("\n", lineEndingOf(file))
    : blocks;
  const edit: EditStep = { kind: "edit", path: file?.path ?? join(deployment.directory, name), start: end, end, text };
  return cure`Add ${these} to ${name}:${edit}${shown}`;
}
