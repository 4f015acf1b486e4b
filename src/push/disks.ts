import { isDeepStrictEqual } from "node:util";
import type { ChangeSet } from "../changes/change-set.ts";
import { ChangeDraft } from "../drift/change.ts";
import { withOptions } from "../drift/disks/actions.ts";
import { adoptDisks, type DiskAdoption } from "../drift/disks/adopt.ts";
import { type Comparison, compare, type DiskComparison, pendingRestarts } from "../drift/disks/compare.ts";
import { commandFor, type SlotDifference } from "../drift/disks/explain.ts";
import { type Reading, readDisks } from "../drift/disks/read.ts";
import { managedGuests } from "../project/guests.ts";
import type { Project } from "../project/project.ts";
import type { PveClient } from "../pve/client.ts";
import { type Cluster, readCluster } from "../pve/cluster.ts";
import { formatDrive, notedSize } from "../pve/drives.ts";
import { PveError } from "../pve/errors.ts";
import { type GuestDisks, readGuestDisks } from "../pve/guest-disks.ts";
import type { ApiParameters } from "../pve/session.ts";
import { formatSize } from "../pve/sizes.ts";
import { TaskError, upidSchema, waitForTask } from "../pve/tasks.ts";
import { groupBy, remember, unique } from "../support/collections.ts";
import { mention, tfpx } from "../support/cure.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { orUserError, UserError } from "../support/errors.ts";
import { counted } from "../support/text.ts";
import { nameOf, planSteps, type Step, type Steps } from "./disk-steps.ts";
import { findAgain, movedMeanwhile, noteIdentity } from "./identity.ts";
import { isRefusal, runAgain, type StepResult } from "./outcome.ts";

const TASK_TIMEOUT_MS = 600_000;

/** Changes one guest. Each write carries the digest of the config that it was decided on. */
class GuestWriter {
  /** Undefined after a write, until the next one needs it. */
  private disks: GuestDisks | undefined;
  /** What the step at hand comes to if an error ends it now. */
  private status: StepResult["status"] = "not-started";
  private hasGrown = false;
  private isConfirmed = false;

  constructor(private readonly comparison: Comparison) {
    this.disks = comparison.disks;
  }

  private async read(): Promise<GuestDisks> {
    this.disks ??= await readGuestDisks(this.comparison.client, this.comparison.live);
    return this.disks;
  }

  private async send(action: "config" | "resize", parameters: ApiParameters): Promise<void> {
    const { client, live } = this.comparison;
    const path = ["nodes", live.node, live.type, live.vmid, action];
    // A VM's POST runs as a task, so a slow storage cannot outlast the request. Containers have only PUT.
    const method = action === "config" && live.type === "qemu" ? "post" : "put";
    const { digest } = await this.read();
    [this.disks, this.status] = [undefined, "unknown"];
    const upid = await client[method](path, upidSchema, { ...parameters, digest }).catch((error: unknown) => {
      // A container's write can answer 500 after it has taken effect.
      const isDoubtful = live.type === "lxc" && error instanceof PveError && error.status === 500;
      if (isRefusal(orUserError(error)) && !isDoubtful) this.status = "failed";
      throw error;
    });
    await waitForTask(client, upid, TASK_TIMEOUT_MS);
    this.status = "failed";
  }

  private async update(slot: string, step: Step & { kind: "update" }): Promise<void> {
    const { bytes, grows, options } = step;
    if (grows && bytes) await this.send("resize", { disk: slot, size: formatSize(bytes) });
    this.hasGrown = !!(grows && bytes);
    // The pending drive, if there is one: writing back the one in force would cancel the pending change.
    const { drive } = (await this.read()).slots.get(slot) ?? {};
    if (!drive || drive.volume !== step.slot.attached?.drive.volume) throw changedMeanwhile(slot);
    const wanted = withOptions(drive, {
      ...options,
      ...(bytes && bytes !== notedSize(drive) && { size: formatSize(bytes) }),
    });
    if (formatDrive(wanted) !== formatDrive(drive)) await this.send("config", { [slot]: formatDrive(wanted) });
  }

  private async confirm(): Promise<void> {
    const { live } = await findAgain(this.comparison, await readCluster(this.comparison.client));
    if (live.node !== this.comparison.live.node) throw movedMeanwhile(live.node);
    this.isConfirmed = true;
  }

  async carryOut(step: Step): Promise<StepResult> {
    const { slot, live } = step.slot;
    [this.status, this.hasGrown] = ["not-started", false];
    try {
      if (!this.isConfirmed) await this.confirm();
      // An earlier step brought a new digest, which would also cover a change that somebody made just after it.
      if (!isDeepStrictEqual((await this.read()).slots.get(slot), live)) throw changedMeanwhile(slot);
      if (step.kind === "attach") await this.send("config", { [slot]: formatDrive(step.drive) });
      else if (step.kind === "detach") await this.send("config", { delete: slot });
      else await this.update(slot, step);
      return { status: "done" };
    } catch (cause) {
      const error = orUserError(cause);
      if (!this.hasGrown) return { status: error instanceof TaskError ? "failed" : this.status, error };
      return { status: "unknown", error: new UserError(`the disk has grown, but then ${error.message}`, error.cures) };
    }
  }
}

function changedMeanwhile(slot: string): UserError {
  return new UserError(`${slot} changed on the cluster while tfpx was at work`, "Check that you still want the push.");
}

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
  const isHiddenGrowth = (each: SlotDifference): boolean => each.kind === "smaller" && commandFor(each) === "push";
  const adoption = await adoptDisks(compared, draft, isHiddenGrowth);
  const change = { ...draft.build("disk push: adopt true sizes"), undoNote: UNDO_NOTE };
  const planned = planSteps(adoption.comparisons);
  for (const { comparison } of planned.steps) await noteIdentity(comparison);
  return { ...planned, preparation: { ...adoption, change } };
}

type Results = ReadonlyMap<Step, StepResult>;

/** A guest's first failure ends its steps, and the other guests go on. */
export async function carryOut(steps: readonly Step[], onDone: (step: Step) => void): Promise<Results> {
  const results = new Map<Step, StepResult>(steps.map((step) => [step, { status: "not-started" }]));
  for (const [comparison, own] of groupBy(steps, (step) => step.comparison)) {
    const writer = new GuestWriter(comparison);
    for (const step of own) {
      const result = await writer.carryOut(step);
      results.set(step, result);
      if (result.status !== "done") break;
      onDone(step);
    }
  }
  return results;
}

/** The disks of the guests that were written to, wherever those are by now, and why any could not be read. */
async function readAgain(written: readonly Comparison[]): Promise<{ readings: Reading[]; lost: Diagnostic[] }> {
  const [found, lost]: [Comparison[], Diagnostic[]] = [[], []];
  const snapshots = new Map<PveClient, Promise<Cluster>>();
  for (const each of written) {
    const snapshot = remember(snapshots, each.client, () => readCluster(each.client));
    const now = await snapshot.then((cluster) => findAgain(each, cluster)).catch(orUserError);
    if (now instanceof UserError) lost.push({ ...now.diagnostic, address: each.guest.address });
    else found.push(now);
  }
  const { readings, unread } = await readDisks(found);
  const explain = ({ address = "", message, cures }: Diagnostic): Diagnostic =>
    problem("push-unrecorded", address, `state does not record what was done to its disks: ${message}`, [
      ...cures,
      runAgain(tfpx("disk", "push", address)),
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
): Promise<Patch & { readonly results: Results }> {
  const sent = steps.filter((step) => results.get(step)?.status !== "not-started");
  const { readings, lost } = await readAgain(unique(sent.map(({ comparison }) => comparison)));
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
