import type { ChangeSet } from "../../changes/change-set.ts";
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import type { SpanEdit } from "../../hcl/source.ts";
import { fromPlain, type Value } from "../../hcl/values.ts";
import type { MovedImport } from "../../project/absent.ts";
import { importBlockFinder, importIdEdit } from "../../project/import-blocks.ts";
import type { LocatedGuest } from "../../project/locate-guests.ts";
import { draftOf, type Revision } from "../../rewrite/draft.ts";
import { type Goal, keyOf, type Subject } from "../../rewrite/goal.ts";
import type { Candidate } from "../../rewrite/search.ts";
import { groupBy } from "../../support/collections.ts";
import { cure, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { locationOf } from "../../support/location.ts";
import { counted } from "../../support/text.ts";
import type { StateInstance } from "../../terraform/state.ts";
import type { ChangeDraft } from "../change.ts";
import { EDITS } from "../edit-settings.ts";
import type { Adoption, AdoptOptions, FieldKind, Fix } from "../engine.ts";
import { explainStateReaders, setArguments } from "../set-arguments.ts";
import { followsCluster } from "../three-way.ts";
import type { Drift } from "./assess.ts";
import type { AttachedDrift } from "./attached.ts";
import { compareNodes, type NodeComparison, repairOf, type StateRepair } from "./compare.ts";
import { configuredNode, nodesAfterMove } from "./configured.ts";
import { explainLeft } from "./explain.ts";
import { explainFile, type FileDrift } from "./files.ts";
import { holdFollowers } from "./hold.ts";
import { changedReaders } from "./placed-readers.ts";

/** What one guest, file or attached resource needs. */
interface NodeMove {
  readonly address: string;
  readonly from: string;
  readonly to: string;
  /** What the configuration must give, if it does not yet. */
  readonly goal: Goal | undefined;
  readonly repairs: readonly StateRepair[];
  /** Its node argument, if the block ignores it and the node in state changes. */
  readonly ignored?: Subject | undefined;
  /** Its `import` block names the old node. */
  readonly isImport?: boolean;
  /** An attached resource that needs no edit of its own, and so follows only if its guest does. */
  readonly along?:
    | { readonly guest: string | undefined; readonly subject: Subject; readonly isRemoved: boolean }
    | undefined;
  /** Adds the cost to the reason why the edit was declined. */
  readonly ifDeclined?: (why: Diagnostic) => Diagnostic[];
}

function goalFor({ sensitive }: StateInstance, subject: Subject, value: Value): Goal {
  return { ...subject, value, sensitive: sensitive.includes(subject.argument) };
}

function guestMove(drift: Drift, { repairsFor }: NodeComparison, prefersCluster = false): (NodeMove | Diagnostic)[] {
  const { guest, live, side, condition, configured, subject, pinning, isIgnored } = drift;
  const follows = followsCluster(side, prefersCluster);
  const isDeclined = side ? side === "conflict" && !follows : !(condition === "removed" && prefersCluster);
  if (!live || isDeclined) return explainLeft(drift);
  const [from, to] = [guest.stored.node, live.node];
  // A pinned guest that is back where the owner's own text allows it gets that text's value again.
  const unpinned = pinning?.asApplied.kind === "known" && !pinning.isHiding ? pinning.asApplied.nodes : [];
  const isBack = !isIgnored && from !== to && unpinned.includes(to);
  const written = configured.kind === "known" && !isIgnored && side === "state" ? configured.nodes : [];
  const choices = isBack ? unpinned : follows ? nodesAfterMove(configured, to) : written;
  const isList =
    configured.kind === "known" ? configured.isList : Array.isArray(guest.state.attributes[subject.argument]);
  const value = isBack ? pinning?.value : follows ? fromPlain(isList ? choices : to) : undefined;
  const [goal, repairs] = [value && goalFor(guest.state, subject, value), repairsFor(drift, choices)];
  return [
    { address: guest.address, from, to, goal, repairs, ignored: isIgnored && from !== to ? subject : undefined },
    ...(side === "configuration" && !follows ? explainLeft(drift) : []),
  ];
}

function fileMove(file: FileDrift): NodeMove | Diagnostic[] {
  const { state, subject, stored, configured, isIgnored, destination: to } = file;
  if (!to) return explainFile(file);
  return {
    address: state.address,
    from: stored.node,
    to,
    goal: isIgnored || configured === to ? undefined : goalFor(state, subject, fromPlain(to)),
    repairs: repairOf(state, { [subject.argument]: to }),
    ifDeclined: (why) =>
      explainFile(file, why.cures).map((each) => ({ ...each, message: `${each.message}; ${why.message}` })),
  };
}

function attachedMove({ state, instance, subject, stored, guest, destination }: AttachedDrift): NodeMove[] {
  if (!destination) return [];
  const { to, needsEdit } = destination;
  const goal = needsEdit ? goalFor(state, subject, fromPlain(to)) : undefined;
  const along = goal ? undefined : { guest: guest?.guest.address, subject, isRemoved: !instance };
  const repairs = repairOf(state, { [subject.argument]: to });
  return [{ address: state.address, from: stored.node, to, goal, repairs, along }];
}

/** State does not have the guest yet, so its `import` block says where it was. */
function importMove({ instance, type, guest, importBlock }: MovedImport, configuration: Configuration): NodeMove {
  const [{ address }, { node: to }] = [instance, guest];
  const { argument, configured } = configuredNode({ instance, type }, configuration);
  const isRight = configured.kind === "known" ? configured.nodes.includes(to) : configured.kind === "placed";
  const value = fromPlain(configured.kind === "known" && configured.isList ? nodesAfterMove(configured, to) : to);
  const goal = isRight || instance.ignores(argument) ? undefined : { address, argument, value };
  return { address, from: importBlock?.node ?? "", to, goal, repairs: [], isImport: true };
}

/** Makes the ids that did not follow the edits so far name their guests' nodes. Gives what could not be edited. */
function followInIds(revision: Revision, moved: readonly NodeMove[]): Diagnostic[] {
  const { context } = revision;
  const blockOf = importBlockFinder(context.configuration);
  const results = moved.flatMap(({ address, to: node }): (SpanEdit | Diagnostic)[] => {
    const block = blockOf(address);
    if (!block || block.node === node) return [];
    const edit = importIdEdit(block, node);
    if (edit && !context.protects(edit.file)) return [edit];
    const message = `its import block still looks for it on ${block.node}, and tfpx cannot edit that id`;
    return [problem("no-safe-edit", address, message, `Make the id name ${node}.`, block.block)];
  });
  const edits = results.filter((each) => "file" in each);
  revision.advance(draftOf(context.files, edits)?.changes ?? []);
  return results.filter((each) => "severity" in each);
}

function fixOf({ address, from, to, repairs, isImport }: NodeMove, edit: Candidate | undefined): Fix {
  const how = edit ? `${EDITS[edit.kind]} at ${locationOf(edit.at)}` : isImport ? "import id" : "state only";
  const text = `${address}: ${from === to ? `stays on ${to}` : `${from} -> ${to}`} (${how})`;
  return { address, text, at: edit?.at, details: { from, to, edit: edit?.kind ?? null, state: repairs.length > 0 } };
}

/**
 * The state of a guest whose edit is declined stays as it is: repaired alone, it would turn a plan that fails into one
 * that destroys, and make the move look deliberate.
 */
async function followMoves(compared: NodeComparison, change: ChangeDraft, options: AdoptOptions): Promise<Adoption> {
  const { prefersCluster, configOnly, pins = true } = options;
  const { root, imports, addresses = [] } = compared.observed;
  const ofGuests = compared.drifts.flatMap((drift) => guestMove(drift, compared, prefersCluster));
  const followed = new Set(ofGuests.flatMap((need) => ("repairs" in need ? need.address : [])));
  const needs = [
    ...ofGuests,
    ...compared.attached
      .filter(({ guest }) => !guest || followed.has(guest.guest.address))
      .filter(({ destination }) => prefersCluster || !destination?.isOwners)
      .flatMap(attachedMove),
    ...compared.files.flatMap<NodeMove | Diagnostic>(fileMove),
    ...imports.map((each) => importMove(each, root.configuration)),
  ];
  const moves = needs.filter((need) => "repairs" in need).map((move) => (configOnly ? { ...move, repairs: [] } : move));
  const diagnostics = needs.filter((need) => "severity" in need);
  const requests = moves.flatMap(({ goal, address, to }) =>
    goal ? { goal: { ...goal, mayPin: pins }, address, shown: to } : [],
  );
  const rerun = tfpx("sync-nodes", ...(prefersCluster ? ["--prefer", "cluster"] : []), ...addresses);
  const followers = new Set(moves.flatMap(({ along }) => (along ? keyOf(along.subject) : [])));
  const isFollower = (subject: Subject): boolean => followers.has(keyOf(subject));
  const asked = { ...options, field: "node", rerun, isFollower };
  const ignored = new Map(
    moves.flatMap(({ address, ignored: subject }) => (subject && !configOnly ? [[address, subject]] : [])),
  );
  const edited = requests.map(({ goal }) => goal);
  const declined = await explainStateReaders(change, ignored, edited, asked);
  const held = pins ? await holdFollowers(change, edited, compared.drifts, asked) : [];
  const set = await setArguments(change, requests, { ...asked, keepsPins: held.length > 0 });
  const outcomes = new Map([...declined, ...set]);

  const made = moves.flatMap((move) => {
    const edit = outcomes.get(move.address);
    if ("severity" in (outcomes.get(move.along?.guest ?? "") ?? {})) return [];
    if (edit && "severity" in edit) {
      diagnostics.push(...(move.ifDeclined?.(edit) ?? [edit]));
      return [];
    }
    for (const { state, name, path = [name], value } of move.repairs) {
      change.stateOf(state).set(path, value);
      if (move.along?.isRemoved) continue;
      if (!edit || state.address !== move.address) change.intents.push({ address: state.address, argument: name });
    }
    return edit || move.isImport || move.repairs.length > 0 ? { move, edit } : [];
  });
  const awaited = made.flatMap(({ move }) => (move.isImport ? move : []));
  const stuck = awaited.length > 0 ? followInIds(await change.files(), awaited) : [];
  const fixes = made.flatMap(({ move, edit }) =>
    edit || !stuck.some(({ address }) => address === move.address) ? fixOf(move, edit) : [],
  );
  return {
    summary: `sync-nodes: ${fixes.length > 0 ? `follow ${counted(fixes.length, "move")}` : "drop pins that hold nothing"}`,
    fixes: [...fixes, ...held],
    diagnostics: [...diagnostics, ...stuck, ...compared.left, ...compared.diagnostics],
    inspect: (plan) => changedReaders(compared.placedReaders, plan),
  };
}

async function recheckNodes({ intents, state }: ChangeSet, guests: readonly LocatedGuest[]): Promise<Diagnostic[]> {
  const stored = state.flatMap((each) => (each.kind === "set" ? { ...each, argument: String(each.path[0]) } : []));
  const given = groupBy([...intents.filter(({ follows }) => !follows), ...stored], ({ address }) => address);
  return guests.flatMap(({ guest: { address, type }, live }) => {
    const own = given.get(address)?.filter(({ argument = "" }) => type.nodeArguments.includes(argument)) ?? [];
    const nodes = own.flatMap(({ value }) => value || []);
    if (nodes.length === 0 || nodes.includes(live?.node ?? "")) return [];
    const message = `it has moved to ${live?.node} since the change was saved`;
    return problem("moved-again", address, message, cure`Run ${tfpx("sync-nodes")} again.`);
  });
}

export const NODES: FieldKind<NodeComparison> = {
  name: "node",
  compare: compareNodes,
  adopt: followMoves,
  recheck: recheckNodes,
};
