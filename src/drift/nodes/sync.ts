import type { ChangeSet } from "../../changes/change-set.ts";
import type { SpanEdit } from "../../hcl/source.ts";
import { fromPlain, type Value } from "../../hcl/values.ts";
import type { MovedImport } from "../../project/absent.ts";
import { importBlockFinder, importIdEdit } from "../../project/import-blocks.ts";
import type { Project } from "../../project/project.ts";
import { draftOf } from "../../rewrite/draft.ts";
import type { Candidate, Subject } from "../../rewrite/goal.ts";
import { Revision } from "../../rewrite/revision.ts";
import { tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { counted } from "../../support/text.ts";
import type { StateInstance } from "../../terraform/state.ts";
import type { Drift } from "./assess.ts";
import { nodeArgumentOf, nodeFrom } from "./configured.ts";
import { explainLeft } from "./explain.ts";
import { explainFile, type FileDrift } from "./files.ts";
import { retarget, type Target } from "./retarget.ts";
import { type SetAttribute, setAttributes, stateRepairer } from "./state-repair.ts";
import type { Survey } from "./survey.ts";
import { nodesAfterMove, remedyFor } from "./three-way.ts";

export interface SyncOptions {
  readonly prefersCluster: boolean;
  readonly configOnly: boolean;
  readonly pins: boolean;
  readonly addresses: readonly string[];
  readonly allowsSideEffects: boolean;
}

/** A guest or a file that now has the right node. */
export interface Fix {
  readonly address: string;
  readonly from: string;
  readonly to: string;
  /** Absent if the configuration was right already, or ignores the node. */
  readonly edit?: Candidate | undefined;
  readonly changesState: boolean;
}

export interface Sync {
  readonly change: ChangeSet;
  readonly fixes: readonly Fix[];
  readonly droppedPins: readonly string[];
  readonly notices: readonly Diagnostic[];
}

/** What one guest or file needs. */
interface Repair {
  readonly state: Pick<StateInstance, "address" | "sensitive">;
  readonly subject: Subject;
  readonly from: string;
  readonly to: string;
  /** What the configuration must give, if it does not yet. */
  readonly value?: Value | undefined;
  readonly stateChanges: readonly SetAttribute[];
  /** Adds the cost to the reason why the edit was declined. */
  readonly ifDeclined?: (why: Diagnostic) => Diagnostic[];
}

/** What the owner's own text gives for a pinned guest that is back where that text allows it. */
function returnToConfiguredNode({
  pinning,
  live,
  guest,
}: Drift): { nodes: readonly string[]; value: Value } | undefined {
  if (!live || live.node === guest.stored.node || pinning?.asApplied.kind !== "known" || pinning.isHiding)
    return undefined;
  return pinning.asApplied.nodes.includes(live.node)
    ? { nodes: pinning.asApplied.nodes, value: pinning.value }
    : undefined;
}

function guestRepairs(project: Project, drifts: readonly Drift[], prefersCluster: boolean): (Repair | Diagnostic)[] {
  const repairState = stateRepairer(project);
  return drifts.flatMap((drift): (Repair | Diagnostic)[] => {
    const { guest, live, condition, configured, subject } = drift;
    const remedy = condition && remedyFor(condition, prefersCluster);
    if (!live || !remedy || remedy === "decline") return explainLeft(drift);
    const home = drift.isIgnored ? undefined : returnToConfiguredNode(drift);
    const edits = remedy === "configuration and state" || !!home;
    const written =
      configured.kind === "known" && !drift.isIgnored && condition === "state-behind" ? configured.nodes : [];
    const choices = home?.nodes ?? (edits ? nodesAfterMove(configured, live.node) : written);
    const isList =
      configured.kind === "known" ? configured.isList : Array.isArray(guest.state.attributes[subject.argument]);
    const value = home?.value ?? fromPlain(isList ? choices : live.node);
    const repair = {
      state: guest.state,
      subject,
      from: guest.stored.node,
      to: live.node,
      value: edits ? value : undefined,
    };
    return [
      { ...repair, stateChanges: repairState(drift, choices) },
      ...(remedy === "nothing" ? explainLeft(drift) : []),
    ];
  });
}

function fileRepair(file: FileDrift): (Repair | Diagnostic)[] {
  const { state, subject, stored, configured, isIgnored, destination: to } = file;
  if (!to) return explainFile(file);
  return [
    {
      state,
      subject,
      from: stored.node,
      to,
      value: isIgnored || configured === to ? undefined : fromPlain(to),
      stateChanges: setAttributes(state, { [subject.argument]: to }),
      ifDeclined: (why) =>
        explainFile(file, why.cures).map((notice) => ({ ...notice, message: `${notice.message}; ${why.message}` })),
    },
  ];
}

/** State does not have the guest yet, so its `import` block says where it was. */
function importRepair({ configuration }: Project, { instance, type, guest, importBlock }: MovedImport): Repair {
  const argument = nodeArgumentOf(instance, type.nodeArguments);
  const configured = nodeFrom(instance.argument(argument), instance, configuration);
  const isRight = configured.kind === "known" ? configured.nodes.includes(guest.node) : configured.kind === "placed";
  const value = configured.kind === "known" && configured.isList ? nodesAfterMove(configured, guest.node) : guest.node;
  return {
    state: { address: instance.address, sensitive: [] },
    subject: { address: instance.address, argument },
    from: importBlock?.node ?? "",
    to: guest.node,
    value: isRight || instance.ignores(argument) ? undefined : fromPlain(value),
    stateChanges: [],
  };
}

/** Makes the ids that did not follow the edits so far name their guests' nodes. Gives what could not be edited. */
function followInIds(revision: Revision, moved: readonly MovedImport[]): Diagnostic[] {
  const { site } = revision;
  const blockOf = importBlockFinder(site.configuration);
  const results = moved.flatMap(({ instance: { address }, guest: { node } }): (SpanEdit | Diagnostic)[] => {
    const block = blockOf(address);
    if (!block || block.node === node) return [];
    const edit = importIdEdit(block, node);
    if (edit && !site.protects(edit.file)) return [edit];
    const message = `its import block still looks for it on ${block.node}, and tfpx cannot edit that id`;
    return [problem("no-safe-edit", address, message, `Make the id name ${node}.`, block.block)];
  });
  revision.advance(
    draftOf(
      site.files,
      results.filter((each) => "file" in each),
    )?.changes ?? [],
  );
  return results.filter((each) => "severity" in each);
}

function targetOf({ state, subject, to, value }: Repair, mayPin: boolean): Target[] {
  if (value === undefined) return [];
  const goal = { ...subject, value, mayPin, sensitive: state.sensitive.includes(subject.argument) };
  return [{ goal, address: state.address, node: to }];
}

/**
 * The one change that follows every move that can be followed. The state of a guest whose edit is declined stays as it
 * is: repaired alone, it would turn a plan that fails into one that destroys, and make the move look deliberate.
 */
export async function planSync(
  project: Project,
  found: Survey,
  imports: readonly MovedImport[],
  options: SyncOptions,
): Promise<Sync> {
  const needs = [
    ...guestRepairs(project, found.drifts, options.prefersCluster),
    ...found.files.flatMap(fileRepair),
    ...imports.map((each) => importRepair(project, each)),
  ];
  const repairs = needs.filter((need) => "subject" in need);
  const notices = needs.filter((need) => "severity" in need);
  const targets = repairs.flatMap((repair) => targetOf(repair, options.pins));
  const { files, intents, outcomes, droppedPins } = await retarget(
    project,
    targets,
    options.allowsSideEffects,
    tfpx("sync-nodes", ...(options.prefersCluster ? ["--prefer", "cluster"] : []), ...options.addresses),
  );

  const made = repairs.flatMap((repair) => {
    const edit = outcomes.get(repair.state.address);
    if (edit && "severity" in edit) {
      notices.push(...(repair.ifDeclined?.(edit) ?? [edit]));
      return [];
    }
    const stateChanges = options.configOnly ? [] : repair.stateChanges;
    const isImport = imports.some(({ instance, idEdit }) => idEdit && instance.address === repair.state.address);
    return edit || isImport || stateChanges.length > 0 ? [{ ...repair, edit, stateChanges }] : [];
  });
  const followed = imports.filter(
    ({ instance }) => made.some(({ state }) => state.address === instance.address) || !outcomes.has(instance.address),
  );
  const revision = followed.length > 0 ? new Revision(await project.site()) : undefined;
  revision?.advance(files);
  if (revision) notices.push(...followInIds(revision, followed));
  const stateOnly = made.flatMap(({ state, edit, stateChanges }) =>
    stateChanges
      .filter(({ address }) => !edit || address !== state.address)
      .map(({ address, path }) => ({ address, argument: path.join(".") })),
  );
  return {
    change: {
      summary: `sync-nodes: ${made.length > 0 ? `follow ${counted(made.length, "move")}` : "drop pins that hold nothing"}`,
      files: revision?.draft.changes ?? files,
      state: made.flatMap(({ stateChanges }) => stateChanges),
      intents: [...intents, ...stateOnly],
    },
    fixes: made.map(({ state, from, to, edit, stateChanges }) => ({
      address: state.address,
      from,
      to,
      edit,
      changesState: stateChanges.length > 0,
    })),
    droppedPins,
    notices: [...notices, ...found.notices],
  };
}
