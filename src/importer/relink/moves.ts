// Gives entries new addresses: by `moved` blocks where the language allows them, and otherwise in state.

import type { FileChange } from "../../changes/change-set.ts";
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import { addressOf, movesFollower } from "../../hcl/configuration/moved.ts";
import { canMove, type Move, movedBlocksCure } from "../../project/moved-blocks.ts";
import type { Project } from "../../project/project.ts";
import { draftOf, newFile } from "../../rewrite/draft.ts";
import { groupBy, remember } from "../../support/collections.ts";
import { covers, formatAddress, parseAddress } from "../../terraform/address.ts";
import type { StateInstance } from "../../terraform/state.ts";
import type { StateDocument } from "../../terraform/state-document.ts";
import { stateChangesFor } from "../entry-changes.ts";
import type { Part } from "./stages.ts";

export interface EntryMove {
  readonly entry: StateInstance;
  /** An instance of the configuration. */
  readonly to: string;
  readonly evidence: string;
}

/** The entry that the next plan gives to each instance. */
export function occupantsOf({ state, instanceOf }: Project): Map<string | undefined, StateInstance> {
  return new Map(state?.instances.map((entry) => [instanceOf(entry.address)?.address, entry]));
}

/** Without the moves that end where an entry stays, nor those that wait for one of them. */
export function unobstructed<Each extends EntryMove>(
  moves: readonly Each[],
  occupants: ReadonlyMap<string | undefined, StateInstance>,
  mayDisplace: (occupant: StateInstance) => boolean,
): Each[] {
  const movers = new Set(moves.map(({ entry }) => entry));
  const free = moves.filter(({ to }) => {
    const occupant = occupants.get(to);
    return !occupant || movers.has(occupant) || mayDisplace(occupant);
  });
  const stopped = new Set(moves.filter((move) => !free.includes(move)).map(({ entry }) => entry));
  return stopped.size === 0 ? free : unobstructed(free, occupants, (each) => !stopped.has(each) && mayDisplace(each));
}

const STEP = /\[(?:"(?:[^"\\]|\\.)*"|\d+)\]|\.?(?:module\.[^.[]+|[^.[]+\.[^.[]+)/g;

/** The same move said of ever more: of the instance, of its resource, and of the modules around it. */
function generalisations({ from, to }: Move): Move[] {
  const [old, next] = [from.match(STEP) ?? [], to.match(STEP) ?? []];
  const found = [{ from, to }];
  while (old.length > 1 && next.length > 1 && old.pop() === next.pop())
    found.push({ from: old.join(""), to: next.join("") });
  return found;
}

/** With or without instances. Terraform refuses a `moved` block from what is still declared. */
function isDeclared({ modules, instances }: Configuration, address: string): boolean {
  return (
    instances.has(address) ||
    modules.some(
      ({ prefix, definition }) => address.startsWith(prefix) && definition.blocks.has(address.slice(prefix.length)),
    )
  );
}

/** One block for a whole resource or module, where all that state has in it goes the same way. */
function fewestBlocks({ configuration, state }: Project, moves: readonly Move[]): Move[] {
  const afterMoves = movesFollower(configuration);
  const stored = (state?.instances ?? [])
    .filter(({ mode }) => mode === "managed")
    .map(({ address }) => afterMoves(address));
  const [destinations, verdicts] = [new Map(moves.map(({ from, to }) => [from, to])), new Map<string, boolean>()];
  const holdsForAll = ({ from, to }: Move): boolean =>
    !isDeclared(configuration, from) &&
    !stored.some((address) => covers(to, address)) &&
    stored.every((address) => !covers(from, address) || destinations.get(address) === to + address.slice(from.length));
  const widest = moves.map(
    (move) =>
      generalisations(move)
        .slice(1)
        .findLast((each) => remember(verdicts, JSON.stringify(each), () => holdsForAll(each))) ?? move,
  );
  return [...new Map(widest.map((move) => [move.from, move])).values()];
}

/** Undefined where the file would be generated anew, or belongs to a module that others use. */
function movedBlocks(project: Project, moves: readonly Move[]): readonly FileChange[] | undefined {
  const { files, configuration } = project;
  const [edit] = movedBlocksCure(configuration, fewestBlocks(project, moves)).steps;
  if (edit?.kind !== "edit") return undefined;
  return draftOf(files, [{ ...edit, file: files.read(edit.path) ?? newFile(edit.path) }])?.changes;
}

/** Two `moved` blocks may not end at one address. */
function movedTargets({ modules }: Configuration): Set<string> {
  return new Set(
    modules.flatMap(({ prefix, definition }) =>
      definition.settings.flatMap(({ type, body }) =>
        type === "moved" ? prefix + addressOf(body.attributes.get("to")?.value) : [],
      ),
    ),
  );
}

/** An address beside this one that no block describes. */
function spareAddress(entry: StateInstance, isUsed: (address: string) => boolean): string {
  const parts = parseAddress(entry.address);
  const depth = parts.key === undefined ? parts.module.findLastIndex(({ key }) => key !== undefined) : -1;
  const old = parts.module[depth]?.key ?? parts.key;
  for (let count = 1; ; count++) {
    const suffix = `_removed${count > 1 ? count : ""}`;
    const key = typeof old === "number" ? count : old + suffix;
    const module = parts.module.map((step, index) => (index === depth ? { ...step, key } : step));
    const own = old === undefined ? { name: parts.name + suffix } : depth < 0 && { key };
    const address = formatAddress({ ...parts, module, ...own });
    if (!isUsed(address)) return address;
  }
}

export interface Moved extends Part {
  readonly byBlock: ReadonlySet<EntryMove>;
  /** The entries that were in the way and that no block describes, with their new addresses. */
  readonly displaced: ReadonlyMap<StateInstance, string>;
}

export function planMoves(project: Project, document: StateDocument, moves: readonly EntryMove[]): Moved {
  const { configuration, instanceOf } = project;
  const [occupants, afterMoves, targets] = [
    occupantsOf(project),
    movesFollower(configuration),
    movedTargets(configuration),
  ];
  const suitsBlock = ({ entry, to }: EntryMove): boolean =>
    !instanceOf(entry.address) &&
    !occupants.has(to) &&
    !targets.has(to) &&
    canMove(configuration, to, entry) &&
    !(isDeclared(configuration, afterMoves(entry.address)) && parseAddress(to).key === undefined);
  const suited = moves.filter(suitsBlock);
  const blocks = suited.map(({ entry, to }) => ({ from: afterMoves(entry.address), to }));
  const files = blocks.length > 0 ? movedBlocks(project, blocks) : undefined;
  const byBlock = new Set(files ? suited : []);

  /** A `moved` block that is not applied yet does nothing if state has something at its end, so stay before it. */
  const inState = ({ entry, to }: EntryMove): string => {
    const pending = generalisations({ from: entry.address, to: afterMoves(entry.address) }).at(-1);
    const before = pending && covers(pending.to, to) ? pending.from + to.slice(pending.to.length) : to;
    return afterMoves(before) === to ? before : to;
  };
  const addresses = new Map(moves.filter((move) => !byBlock.has(move)).map((move) => [move.entry, inState(move)]));
  const movers = new Set(moves.map(({ entry }) => entry));
  const used = new Set([...(project.state?.instances ?? []).map(({ address }) => address), ...addresses.values()]);
  const displaced = new Map<StateInstance, string>();
  for (const occupant of moves.flatMap(({ to }) => occupants.get(to) ?? [])) {
    if (movers.has(occupant)) continue;
    const address = spareAddress(occupant, (each) => used.has(each) || !!instanceOf(each));
    used.add(address);
    displaced.set(occupant, address);
  }
  const changes = [...addresses, ...displaced].map(([old, address]) => ({ old, address, attributes: old.attributes }));
  const arrivals = groupBy(moves, ({ to }) => to);
  // The plan is meant to destroy what was displaced, and to create what is new in a place that was left.
  const expected = [
    ...[...displaced.values()].map(afterMoves),
    ...moves.flatMap(({ entry }) => instanceOf(entry.address)?.address ?? []).filter((each) => !arrivals.has(each)),
  ];
  return {
    files: files ?? [],
    state: stateChangesFor(document, changes),
    intents: [
      ...moves.map(({ to }) => ({ address: to, argument: "id" })),
      ...expected.map((address) => ({ address, argument: "id", follows: true })),
    ],
    byBlock,
    displaced,
  };
}
