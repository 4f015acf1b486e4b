import type { ChangeSet } from "../changes/change-set.ts";
import { ChangeDraft } from "../drift/change.ts";
import { adoptDisks, type DiskAdoption } from "../drift/disks/adopt.ts";
import { type Comparison, compare, type DiskComparison, pendingRestarts } from "../drift/disks/compare.ts";
import { forgetReused } from "../drift/disks/detached.ts";
import { waitsForNote } from "../drift/disks/explain.ts";
import { type Reading, readDisks } from "../drift/disks/read.ts";
import { managedGuests } from "../project/guests.ts";
import type { Project } from "../project/project.ts";
import type { PveClient } from "../pve/client.ts";
import { type Cluster, readCluster } from "../pve/cluster.ts";
import { groupBy, remember, unique } from "../support/collections.ts";
import { type Cure, mention, tfpx } from "../support/cure.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { orUserError, UserError } from "../support/errors.ts";
import { counted } from "../support/text.ts";
import { nameOf, planSteps, type Step, type Steps } from "./disk-steps.ts";
import { GuestWriter, type WriteOptions } from "./disk-writer.ts";
import { findAgain, noteIdentity } from "./identity.ts";
import type { StepResult } from "./outcome.ts";

const UNDO_NOTE = `The cluster is not reverted: its disks stay as \`disk push\` left them. ${mention(tfpx("disk", "diff"))} shows them.`;

/** A change of files and state that goes with a push. */
export interface Patch extends DiskAdoption {
  readonly change: ChangeSet;
}

export interface Push extends Steps {
  /** What is written before the cluster is touched: true sizes for the disks whose notes are about to show them. */
  readonly preparation: Patch;
}

export async function planPush(compared: DiskComparison, draft: ChangeDraft): Promise<Push> {
  const adoption = await adoptDisks(compared, draft, waitsForNote);
  const change = { ...draft.build("disk push: adopt true sizes"), undoNote: UNDO_NOTE };
  const planned = planSteps(adoption.comparisons);
  for (const { comparison } of planned.steps) await noteIdentity(comparison);
  return { ...planned, preparation: { ...adoption, change } };
}

type Results = ReadonlyMap<Step, StepResult>;

/** The cure that repeats this run, with its flags, for some guests. */
export type PushAgain = (addresses: readonly string[]) => Cure;

/** A guest's first failure ends its steps, and the other guests go on. */
export async function carryOut({ steps, preparation }: Push, options: WriteOptions): Promise<Results> {
  for (const comparison of preparation.comparisons) forgetReused(options.directory, comparison);
  const results = new Map<Step, StepResult>(steps.map((step) => [step, { status: "not-started" }]));
  for (const [comparison, own] of groupBy(steps, (step) => step.comparison)) {
    const writer = new GuestWriter(comparison, options);
    for (const step of own) {
      const result = await writer.carryOut(step);
      results.set(step, result);
      if (result.status !== "done") break;
      options.report(step, "done.");
    }
  }
  return results;
}

/** The disks of the guests that were written to, wherever those are by now, and why any could not be read. */
async function readAgain(
  written: readonly Comparison[],
  directory: string,
  pushAgain: PushAgain,
): Promise<{ readings: Reading[]; lost: Diagnostic[] }> {
  const [found, lost]: [Comparison[], Diagnostic[]] = [[], []];
  const snapshots = new Map<PveClient, Promise<Cluster>>();
  for (const each of written) {
    const snapshot = remember(snapshots, each.client, () => readCluster(each.client));
    const now = await snapshot.then((cluster) => findAgain(each, cluster)).catch(orUserError);
    if (now instanceof UserError) lost.push({ ...now.diagnostic, address: each.guest.address });
    else found.push(now);
  }
  const { readings, unread } = await readDisks(found, directory);
  const explain = ({ address = "", message, cures }: Diagnostic): Diagnostic =>
    problem("push-unrecorded", address, `state does not record what was done to its disks: ${message}`, [
      ...cures,
      pushAgain([address]),
    ]);
  return { readings: [...readings], lost: [...lost, ...unread].map(explain) };
}

/** What a guest has afterwards settles a step whose reply did not. */
function resolve(results: Results, reread: readonly Comparison[]): Results {
  const { steps, refused } = planSteps(reread);
  const open = new Set([...refused, ...steps.map(nameOf)]);
  return new Map(
    [...results].map(([step, result]): [Step, StepResult] => {
      const isRead = reread.some(({ guest }) => guest.address === step.comparison.guest.address);
      // One that is still open stays unknown, since its task may yet run.
      return [step, result.status === "unknown" && isRead && !open.has(nameOf(step)) ? { status: "done" } : result];
    }),
  );
}

/** Reads the guests that were written to again, and records in state what they have now. */
export async function settle(
  project: Project,
  { preparation, steps }: Push,
  results: Results,
  pushAgain: PushAgain,
): Promise<Patch & { readonly results: Results }> {
  const sent = steps.filter((step) => results.get(step)?.status !== "not-started");
  const { directory } = project.options;
  const { readings, lost } = await readAgain(unique(sent.map(({ comparison }) => comparison)), directory, pushAgain);
  const guests = new Map(managedGuests(project).map((guest) => [guest.address, guest]));
  const compareAnew = (reading: Reading): Comparison | [] => {
    const guest = guests.get(reading.guest.address);
    return (guest && compare(project, { ...reading, guest }, guest.instance)) ?? [];
  };
  const stepped = new Set(steps.map(({ comparison }) => comparison.guest.address));
  const untouched = preparation.comparisons.filter(({ guest }) => !stepped.has(guest.address));
  const reread = readings.flatMap(compareAnew);
  const comparisons = [...reread, ...untouched.flatMap(compareAnew)];
  const draft = new ChangeDraft(project);
  const adoption = await adoptDisks({ root: project, comparisons }, draft, () => false);
  const isNew = (address: string, slot: string): boolean => sent.some((step) => nameOf(step) === `${address} ${slot}`);
  return {
    ...adoption,
    results: resolve(results, reread),
    change: { ...draft.build(`disk push: record ${counted(adoption.fixes.length, "disk")}`), undoNote: UNDO_NOTE },
    diagnostics: [...lost, ...pendingRestarts(comparisons, isNew)],
  };
}
