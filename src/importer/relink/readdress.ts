// After a refactor: moves the guests' entries, and those that belong with them, to their blocks' addresses.

import { groupBy } from "../../support/collections.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import type { StateInstance } from "../../terraform/state.ts";
import { findCompanions, keysOf } from "./companions.ts";
import type { Link, Linked } from "./link.ts";
import { type EntryMove, occupantsOf, planMoves, unobstructed } from "./moves.ts";
import type { GuestMove, Refactoring } from "./refactor.ts";
import type { Stages } from "./stages.ts";
import type { Surveyed } from "./survey.ts";

type Move = EntryMove & { readonly vmid?: number };

/** The selected moves, with those that must make room for them. */
function chosen(moves: readonly GuestMove[], isSelected: (address: string) => boolean): GuestMove[] {
  const leaving = groupBy(moves, ({ entry }) => entry.instance);
  const found = new Set(
    moves.filter(({ block, entry }) => isSelected(block.instance.address) || isSelected(entry.address)),
  );
  for (const { block } of found) for (const next of leaving.get(block.instance) ?? []) found.add(next);
  return moves.filter((move) => found.has(move));
}

function explainObstructed({ entry, to }: Move, occupant: StateInstance | undefined): Diagnostic {
  const message = `it means the guest of ${entry.address}, but ${occupant?.address} is in its place, and has no sure block of its own`;
  return problem("ambiguous", to, message, "Give every block the VMID and name of its guest, and run tfpx again.");
}

function explainDisplaced({ stored }: Surveyed, address: string): Diagnostic {
  const message = `no block describes ${stored.vmid}${stored.name ? ` (${stored.name})` : ""} any more, so it has this address in state, and the next plan destroys it`;
  const advice = `To keep it, add it to the configuration again and run ${mention(tfpx("relink"))}, or take it out with \`state rm\`.`;
  return warning("no-block", address, message, advice);
}

export interface Readdressed extends Linked {
  /** Those whose new block is of another type, which only a new entry can follow. */
  readonly retyped: readonly GuestMove[];
}

export async function readdress(
  stages: Stages,
  entries: readonly Surveyed[],
  { moves: all, doubtful }: Refactoring,
  isSelected: (address: string) => boolean,
): Promise<Readdressed> {
  const { project, document } = stages;
  const [selected, occupants] = [chosen(all, isSelected), occupantsOf(project)];
  const keepsType = ({ block, entry }: GuestMove): boolean => block.instance.resourceType === entry.state.type;
  const wanted = selected.filter(keepsType).map(({ block, entry, evidence }): Move => {
    return { entry: entry.state, to: block.instance.address, evidence, vmid: entry.restoredAs ?? entry.stored.vmid };
  });
  const [surveyed, claimed] = [new Map(entries.map((each) => [each.state, each])), all.map(({ entry }) => entry)];
  const spokenFor = new Set([...claimed, ...doubtful].map(({ state }) => state));
  const guests = unobstructed(wanted, occupants, (occupant) => !spokenFor.has(occupant));

  const dropped = guests.flatMap(({ to }) => occupants.get(to) ?? []).filter((each) => !spokenFor.has(each));
  const droppedKeys = new Set(dropped.map(({ address }) => keysOf(address)));
  const companions = unobstructed(findCompanions(project, document, guests), occupants, ({ address }) =>
    droppedKeys.has(keysOf(address)),
  );
  const moves: Move[] = [...guests, ...companions];
  const moved = planMoves(project, document, moves);
  await stages.add(moved);

  const made = new Set(guests);
  const linkOf = (move: Move): Link => ({
    address: move.to,
    cause: "refactor",
    method: moved.byBlock.has(move) ? "moved-block" : "state",
    was: move.entry.address,
    vmid: move.vmid,
    evidence: move.evidence,
  });
  return {
    links: moves.map(linkOf),
    retyped: selected.filter((move) => !keepsType(move) && !occupants.has(move.block.instance.address)),
    diagnostics: [
      ...wanted.filter((move) => !made.has(move)).map((move) => explainObstructed(move, occupants.get(move.to))),
      ...[...moved.displaced].flatMap(([state, address]) => {
        const entry = surveyed.get(state);
        return entry?.found && !entry.restoredAs ? explainDisplaced(entry, address) : [];
      }),
    ],
  };
}
