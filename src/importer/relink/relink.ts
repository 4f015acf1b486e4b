import type { ChangeSet } from "../../changes/change-set.ts";
import { ChangeDraft } from "../../drift/change.ts";
import { observe, planChange } from "../../drift/engine.ts";
import { NODES } from "../../drift/nodes/adopt.ts";
import type { Clusters } from "../../project/clusters.ts";
import { guestBlocks, managedGuests, selector, selectsNothing } from "../../project/guests.ts";
import { explainUnreadable } from "../../project/incomplete.ts";
import type { Project } from "../../project/project.ts";
import { unique } from "../../support/collections.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { counted } from "../../support/text.ts";
import type { StateDocument } from "../../terraform/state-document.ts";
import type { Joined, Linked } from "./link.ts";
import { readdress } from "./readdress.ts";
import { observationsOf } from "./recheck.ts";
import { findRefactoring, type Refactoring } from "./refactor.ts";
import { renew, renewalIfNeeded, renewalOf } from "./renew.ts";
import { renumber } from "./restore.ts";
import { Stages } from "./stages.ts";
import { type Surveyed, survey } from "./survey.ts";

export interface RelinkOptions {
  readonly addresses: readonly string[];
  readonly allowsSideEffects: boolean;
}

export interface Relinking extends Linked {
  readonly change: ChangeSet;
  /** How many entries of state were looked at. */
  readonly checked: number;
}

function assertEachSelects(project: Project, addresses: readonly string[]): void {
  const known = [...managedGuests(project), ...guestBlocks(project.configuration).map(({ instance }) => instance)];
  const stray = addresses.find((text) => !known.map(({ address }) => address).some(selector([text])));
  if (stray) throw selectsNothing(stray, known, "in state or in the configuration");
}

/** The entries whose present blocks say nothing about them, since the one or the other may belong elsewhere. */
function disputedAmong(entries: readonly Surveyed[], { moves, doubtful, diagnostics }: Refactoring): Set<Surveyed> {
  const blocks = new Set([...moves.map(({ block }) => block.instance), ...diagnostics].map(({ address }) => address));
  const displaced = entries.filter(({ instance }) => instance && blocks.has(instance.address));
  return new Set([...displaced, ...doubtful, ...moves.map(({ entry }) => entry)]);
}

/** An entry whose guest was found, as the stages so far have left it. */
function joinedIn({ project }: Stages, entries: readonly Surveyed[], addresses: ReadonlyMap<string, string>): Joined[] {
  const managed = new Map(managedGuests(project).map((each) => [each.instance?.address, each]));
  return entries.flatMap(({ address, instance, where, found }) => {
    const block = addresses.get(address) ?? instance?.address;
    const now = block ? managed.get(block) : undefined;
    return found && now?.instance ? { ...now, ...found, instance: now.instance, where } : [];
  });
}

/** A guest that was restored on another node is then like any that has moved. */
async function followNodes(
  stages: Stages,
  clusters: Clusters,
  moved: readonly Joined[],
  allowsSideEffects: boolean,
): Promise<readonly Diagnostic[]> {
  if (moved.length === 0) return [];
  const observed = await observe(stages.project, clusters, { addresses: moved.map(({ address }) => address) });
  const planned = await planChange(observed, [NODES], new ChangeDraft(stages.project), { allowsSideEffects });
  await stages.add(planned.change);
  return planned.diagnostics;
}

/** First the addresses, then the VMIDs, then the entries that must be written anew. It only reads the cluster. */
export async function planRelink(
  project: Project,
  document: StateDocument,
  clusters: Clusters,
  { addresses, allowsSideEffects }: RelinkOptions,
): Promise<Relinking> {
  assertEachSelects(project, addresses);
  const [isSelected, stages] = [selector(addresses), new Stages(project, document)];
  const all = await survey(project, clusters);
  const refactoring = await findRefactoring(project, clusters, all);
  const readdressed = await readdress(stages, all, refactoring, isSelected);

  const moved = new Map(readdressed.links.map(({ was, address }) => [String(was), address]));
  const retyped = new Set(readdressed.retyped.map(({ entry }) => entry));
  const isConcerned = (entry: Surveyed): boolean =>
    moved.has(entry.address) ||
    retyped.has(entry) ||
    [entry, entry.instance ?? entry].some((each) => isSelected(each.address));
  const entries = all.filter(isConcerned);
  const disputed = disputedAmong(entries, refactoring);
  const sure = entries.filter((entry) => moved.has(entry.address) || !disputed.has(entry));
  const isRestored = ({ guest, stored }: Joined): boolean => guest.vmid !== stored.vmid;
  const renumbered = await renumber(stages, joinedIn(stages, sure, moved).filter(isRestored), allowsSideEffects);

  const renewals = [
    ...joinedIn(stages, sure, moved).flatMap((each) => (isRestored(each) ? [] : renewalIfNeeded(stages.project, each))),
    ...readdressed.retyped.flatMap(({ block, entry, evidence }) =>
      entry.found ? renewalOf({ ...entry, ...entry.found, ...block }, "refactor", evidence, entry.address) : [],
    ),
  ];
  const renewed = await renew(stages, renewals, allowsSideEffects);

  const links = [...readdressed.links, ...renumbered.links, ...renewed.links];
  const restored = new Set(renumbered.links.map(({ address }) => address));
  const elsewhere = joinedIn(stages, sure, moved).filter(
    ({ instance, guest, stored }) => restored.has(instance.address) && guest.node !== stored.node,
  );
  const aboutNodes = await followNodes(stages, clusters, elsewhere, allowsSideEffects);
  const change = stages.build(`relink: join ${counted(unique(links.map(({ address }) => address)).length, "block")}`);
  return {
    change: { ...change, intents: [...change.intents, ...observationsOf(links)] },
    links,
    checked: entries.length,
    diagnostics: [
      ...entries.flatMap(({ diagnostics }) => diagnostics),
      ...entries.flatMap((each) =>
        each.instance || moved.has(each.address) || retyped.has(each) ? [] : (explainUnreadable(project, each) ?? []),
      ),
      ...refactoring.diagnostics.filter(({ address = "" }) => isSelected(address)),
      ...[readdressed, renumbered, renewed].flatMap(({ diagnostics }) => diagnostics),
      ...aboutNodes,
    ],
  };
}
