import { join } from "node:path";
import type { Configuration } from "../hcl/configuration/configuration.ts";
import type { Instance } from "../hcl/configuration/instance.ts";
import { movesFollower } from "../hcl/configuration/moved.ts";
import { lineEndingOf, textOf } from "../hcl/source.ts";
import { stackOf } from "../hcl/terragrunt/stack.ts";
import { type Cure, cure, type EditStep, tfpx } from "../support/cure.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { attempt, UserError } from "../support/errors.ts";
import { matchesTarget, parseAddress, parseTarget } from "../terraform/address.ts";
import type { StateInstance } from "../terraform/state.ts";
import type { ManagedGuest } from "./guests.ts";
import type { BlockDescription } from "./matching.ts";
import { pairBlocks } from "./pairing.ts";
import type { Project } from "./project.ts";

export const RELINK = cure`Run ${tfpx("relink")}, which gives each guest the address of its block.`;

export interface Move {
  readonly from: string;
  readonly to: string;
}

/** Appends `moved` blocks to moved.tf. No `from` may still be in the configuration, and no `to` in state. */
export function movedBlocksCure(configuration: Configuration, moves: readonly Move[]): Cure {
  const { deployment, working } = configuration;
  // An address can move only once, so a new block continues from where the earlier ones end.
  const afterMoves = movesFollower(configuration);
  const blocks = moves.map(({ from, to }) => `moved {\n  from = ${afterMoves(from)}\n  to   = ${to}\n}\n`).join("\n");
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

/** For each block that is not in state, the entry that has left the configuration and is the same guest, if one is. */
export function findRenamed(
  blocks: readonly (BlockDescription & { readonly instance: Instance })[],
  managed: readonly ManagedGuest[],
): Map<Instance, ManagedGuest> {
  const leaving = managed.filter(({ instance }) => !instance);
  return new Map(pairBlocks(blocks, leaving).pairs.map(({ block, entry }) => [block.instance, entry]));
}

/** A `moved` block cannot change the type, nor start from an address that a `removed` block names. */
export function canMove({ modules }: Configuration, to: string, { address, type }: StateInstance): boolean {
  const isRemoved = modules.some(({ prefix, definition }) =>
    definition.settings.some((block) => {
      const from = block.type === "removed" && block.body.attributes.get("from")?.value;
      const target = from && attempt(() => parseTarget(prefix + textOf(from)));
      return target && !(target instanceof UserError) && matchesTarget(target, address);
    }),
  );
  return !isRemoved && parseAddress(to).type === type;
}

export function explainRenamed(project: Project, renamed: ReadonlyMap<Instance, ManagedGuest>): Diagnostic[] {
  return [...renamed].map(([instance, guest]) => {
    const [from, to, { vmid }] = [guest.address, instance.address, guest.stored];
    const message = `state has its guest, VMID ${vmid}, as ${from}, so the plan would not keep it`;
    const byHand =
      canMove(project.configuration, to, guest.state) && movedBlocksCure(project.configuration, [{ from, to }]);
    const advice = [RELINK, byHand];
    return problem("address-changed", to, message, advice, instance.block);
  });
}
