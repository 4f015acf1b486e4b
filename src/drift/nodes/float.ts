import type { Configuration } from "../../hcl/configuration/configuration.ts";
import type { Instance } from "../../hcl/configuration/instance.ts";
import { addIgnored } from "../../hcl/edit/ignore-changes.ts";
import { attachedTypeOf } from "../../providers/registry.ts";
import { EditContext, evaluateDeployment } from "../../rewrite/context.ts";
import { draftOf, type Revision } from "../../rewrite/draft.ts";
import { keyOf, type Reader, type Subject } from "../../rewrite/goal.ts";
import { describeHarm, prove, readersOf } from "../../rewrite/proof.ts";
import { groupBy, unique } from "../../support/collections.ts";
import { type CommandStep, mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, note, problem, warning } from "../../support/diagnostic.ts";
import { locationOf } from "../../support/location.ts";
import { counted, listed } from "../../support/text.ts";
import type { ChangeDraft } from "../change.ts";
import type { Adoption, AdoptOptions, FieldKind, Fix, LoadedModule } from "../engine.ts";
import { explainReaders } from "../set-arguments.ts";
import { NODES } from "./adopt.ts";
import { type Drift, homeOf } from "./assess.ts";
import type { AttachedDrift } from "./attached.ts";
import type { NodeComparison } from "./compare.ts";
import { nodeArgumentOf } from "./configured.ts";
import { describeNodes } from "./explain.ts";
import { isMarkedFloating, markByHand, markFloating } from "./float-mark.ts";

const IGNORE_CHANGES = "lifecycle[0].ignore_changes";

/** Tells a block in any evaluation, and in any call of its module. */
function blockKey({ block }: Instance): string {
  return `${block.file.path} ${block.labels.join(".")}`;
}

function instancesOf({ instances }: Configuration, key: string): Instance[] {
  return [...instances.values()].filter((each) => each.resourceType !== "" && blockKey(each) === key);
}

/** A node that was ignored by hand needs the mark only where `ignored-node` would take it for a mistake. */
function needsEdit(root: LoadedModule, { guest, isIgnored }: Drift, instance: Instance): boolean {
  if (!isIgnored) return true;
  const { version } = root.versionOf(guest.provider);
  const moved = {
    version,
    stored: "home",
    live: "away",
    accepts: () => true,
    isOnline: () => true,
    isTrue: () => false,
  };
  return !instance.ignores("*") && !isMarkedFloating(instance.block) && guest.type.forecast(moved) !== "nothing";
}

/**
 * Makes one block ignore the arguments of these subjects.
 * @param mark Gives the comment for the edited block.
 * @returns The block's instances in all deployments, or why it cannot be edited.
 */
function ignoreIn(
  revision: Revision,
  key: string,
  subjects: readonly Subject[],
  mark: typeof markFloating,
): string[] | string {
  const { context } = revision;
  const instances = instancesOf(context.configuration, key);
  const instance = instances[0] as Instance;
  const missing = unique(subjects.map(({ argument }) => argument)).filter((name) => !instance.ignores(name));
  const edits = missing.length > 0 ? addIgnored(instance.block, missing.join(", ")) : mark(instance.block);
  const [guarded] = [instance.block, ...edits].flatMap(({ file }) => context.protects(file) ?? []);
  if (guarded) return guarded;
  const added = edits.length > 0 && draftOf(context.files, edits);
  const after = added ? evaluateDeployment(added.files, context.deployment).instances : undefined;
  const edited = after?.get(instance.address);
  const marked = added && edited && draftOf(added.files, mark(edited.block));
  if (!marked || !subjects.every(({ address, argument }) => after?.get(address)?.ignores(argument)))
    return "tfpx cannot edit its lifecycle as it is written";
  // The other deployments are named and not refused: to ignore a change can only take something out of their plans.
  const alone = new EditContext(context.files, context.configuration, { ...context.surroundings, neighbours: [] });
  const harms = prove(
    alone,
    { files: marked.files, changes: added.changes },
    { allows: ({ argument }) => argument === IGNORE_CHANGES || argument === "lifecycle[0]" },
  );
  if (harms.length > 0) return describeHarm(harms);
  for (const { changes } of [added, marked]) revision.advance(changes);
  const elsewhere = context.neighbours.flatMap(({ label, configuration, isTwin }) =>
    instancesOf(configuration, key)
      .filter(({ address }) => !(isTwin && after?.has(address)))
      .map(({ address }) => `${address} in ${label}`),
  );
  return [...instances.map(({ address }) => address), ...elsewhere];
}

export function isAttachedNode({ instance, argument }: Reader): boolean {
  return attachedTypeOf(instance?.resourceType ?? "")?.type.nodeArgument === argument;
}

/** Makes a guest's block ignore its node. Gives those that float with `drift`'s guest, or why it cannot. */
function floatBlock(
  revision: Revision,
  { guest }: Drift,
  key: string,
  options: AdoptOptions & { readonly rerun: CommandStep },
): string[] | Diagnostic {
  const { context } = revision;
  const instances = instancesOf(context.configuration, key);
  const subjects = instances.map((each) => ({
    address: each.address,
    argument: nodeArgumentOf(each, guest.type.nodeArguments),
  }));
  // With the node ignored, the attribute is wherever the guest is, so each move would change whatever reads it.
  const read = readersOf(context, subjects);
  const readers = subjects.flatMap((subject) => read.get(keyOf(subject)) ?? []);
  const refusal = explainReaders(guest.address, readers, { ...options, field: "node", isFollower: isAttachedNode });
  const outcome = refusal ?? ignoreIn(revision, key, subjects, markFloating);
  if (typeof outcome !== "string") return outcome;
  const names = listed(unique(subjects.map(({ argument }) => argument)));
  const advice = `Add ${names} to the ignore_changes of its block by hand, at the source of that text, with ${markByHand(instances[0]?.block)} in that lifecycle block, and run ${mention(tfpx("sync-nodes"))}.`;
  return problem("no-safe-edit", guest.address, `it cannot be made to float: ${outcome}`, advice, instances[0]?.block);
}

/**
 * Makes what is attached to floating guests ignore its node too, since a move would otherwise still need an edit there.
 * @returns The addresses that ignore it from now on.
 */
async function floatAttached(
  attached: readonly AttachedDrift[],
  change: ChangeDraft,
  diagnostics: Diagnostic[],
): Promise<Set<string>> {
  const ignoring = new Set<string>();
  if (attached.length === 0) return ignoring;
  const revision = await change.files();
  const readers = readersOf(revision.context, unique(attached.flatMap(({ guest }) => guest?.subject ?? [])));
  const readsGuest = ({ type, guest, subject }: AttachedDrift): boolean =>
    type.role === "route" &&
    !!guest &&
    !!readers.get(keyOf(guest.subject))?.some(({ address }) => address === subject.address);
  const wanting = attached.flatMap((each) =>
    each.instance && !readsGuest(each) ? { ...each, instance: each.instance } : [],
  );
  for (const [key, own] of groupBy(wanting, ({ instance }) => blockKey(instance))) {
    const subjects = own.map(({ subject }) => subject);
    const { address, argument } = subjects[0] as Subject;
    const outcome = ignoreIn(revision, key, subjects, () => []);
    if (typeof outcome === "string") {
      const message = `it cannot be made to float with its guest, so a move can still need an edit: ${outcome}`;
      const advice = `Add ${argument} to the ignore_changes of its block by hand, at the source of that text.`;
      diagnostics.push(warning("no-safe-edit", address, message, advice, own[0]?.instance.block));
      continue;
    }
    for (const subject of subjects) ignoring.add(subject.address);
    for (const each of instancesOf(revision.context.configuration, key))
      change.intents.push({ address: each.address, argument: "lifecycle", follows: !ignoring.has(each.address) });
    const others = outcome.filter((each) => !ignoring.has(each));
    const message = `the same block makes ${listed(others, 50)} ignore ${argument} too`;
    const advice = `A new ${argument} in the configuration no longer changes these either.`;
    if (others.length > 0) diagnostics.push(note("floats-too", address, message, advice));
  }
  return ignoring;
}

function attachedFixOf(
  { state, subject, stored, destination, instance }: AttachedDrift,
  followed: Fix | undefined,
): Fix {
  const at = instance?.block;
  const text = `${state.address}: floats with its guest, and ignores ${subject.argument} (${at && locationOf(at)})`;
  const details = { from: stored.node, to: destination?.to ?? stored.node, edit: "float", state: !!followed };
  return { address: state.address, text, at, details };
}

function fixOf(drift: Drift, followed: Fix | undefined): Fix {
  const { guest, live } = drift;
  const [from, to, at] = [guest.stored.node, live?.node ?? "", guest.instance?.block];
  const home = homeOf(drift);
  const where = home.kind === "known" && !home.nodes.includes(to) ? `, and it is on ${to}` : "";
  const text = `${guest.address}: floats from now on (${at && locationOf(at)}); its home is ${describeNodes(home)}${where}`;
  return { address: guest.address, text, at, details: { from, to, edit: "float", state: !!followed } };
}

/** Makes the selected guests' blocks ignore their nodes, and then follows those that are away, which takes only state. */
async function float(compared: NodeComparison, change: ChangeDraft, options: AdoptOptions): Promise<Adoption> {
  const { root, addresses = [] } = compared.observed;
  const rerun = tfpx("sync-nodes", "--float", ...addresses);
  const wanting = compared.drifts.flatMap((drift) => {
    const { instance } = drift.guest;
    return instance && !drift.problem && needsEdit(root, drift, instance) ? { drift, instance } : [];
  });
  const [floated, declined, diagnostics]: [Set<Drift>, Set<Drift>, Diagnostic[]] = [new Set(), new Set(), []];
  for (const [key, own] of groupBy(wanting, ({ instance }) => blockKey(instance))) {
    const drifts = own.map(({ drift }) => drift);
    const first = drifts[0] as Drift;
    const outcome = floatBlock(await change.files(), first, key, { ...options, rerun });
    for (const drift of drifts) (Array.isArray(outcome) ? floated : declined).add(drift);
    if (!Array.isArray(outcome)) {
      diagnostics.push(...drifts.map(({ guest }) => ({ ...outcome, address: guest.address })));
      continue;
    }
    const selected = new Set(own.map(({ instance }) => instance.address));
    for (const { address } of instancesOf(root.configuration, key))
      change.intents.push({ address, argument: "lifecycle", follows: !selected.has(address) });
    const others = outcome.filter((each) => !selected.has(each));
    const message = `the same block makes ${listed(others, 50)} float too`;
    const advice = "A new node in the configuration no longer moves these either.";
    if (others.length > 0) diagnostics.push(note("floats-too", first.guest.address, message, advice));
  }
  // A guest that could not float is not followed by an edit that nobody asked for.
  const drifts = compared.drifts
    .filter((drift) => !declined.has(drift))
    .map(
      (drift): Drift =>
        floated.has(drift) ? { ...drift, isIgnored: true, side: "state", condition: "state-behind" } : drift,
    );
  const floats = ({ guest, isIgnored }: AttachedDrift): boolean =>
    !isIgnored && !!guest && !declined.has(guest) && (floated.has(guest) || guest.isIgnored);
  const ignoring = await floatAttached(compared.attached.filter(floats), change, diagnostics);
  const isFloated = ({ subject }: AttachedDrift): boolean => ignoring.has(subject.address);
  const attached = compared.attached.map((each) =>
    isFloated(each) ? { ...each, destination: each.destination && { ...each.destination, needsEdit: false } } : each,
  );
  const followed = await NODES.adopt({ ...compared, drifts, attached }, change, options);
  const moves = new Map(followed.fixes.map((fix) => [fix.address, fix]));
  const fixes = new Map(
    [
      ...[...floated].map((drift) => fixOf(drift, moves.get(drift.guest.address))),
      ...attached.filter(isFloated).map((each) => attachedFixOf(each, moves.get(each.state.address))),
    ].map((fix) => [fix.address, fix]),
  );
  return {
    ...followed,
    summary: floated.size > 0 ? `sync-nodes: float ${counted(floated.size, "guest")}` : followed.summary,
    fixes: [...new Map([...moves, ...fixes]).values()],
    diagnostics: [...diagnostics, ...followed.diagnostics],
  };
}

/** `sync-nodes --float`. */
export const FLOAT: FieldKind<NodeComparison> = { ...NODES, adopt: float };
