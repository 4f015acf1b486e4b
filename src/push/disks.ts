import { isDeepStrictEqual } from "node:util";
import type { ChangeSet } from "../changes/change-set.ts";
import { ChangeDraft } from "../drift/change.ts";
import { withOptions } from "../drift/disks/actions.ts";
import { adoptDisks, type DiskAdoption } from "../drift/disks/adopt.ts";
import { type Comparison, compare, type DiskComparison, pendingRestarts } from "../drift/disks/compare.ts";
import { commandFor, type SlotDifference } from "../drift/disks/explain.ts";
import { readDisks } from "../drift/disks/read.ts";
import { managedGuests } from "../project/guests.ts";
import type { Project } from "../project/project.ts";
import { formatDrive, notedSize } from "../pve/drives.ts";
import { type GuestDisks, readGuestDisks } from "../pve/guest-disks.ts";
import type { ApiParameters } from "../pve/session.ts";
import { formatSize } from "../pve/sizes.ts";
import { upidSchema, waitForTask } from "../pve/tasks.ts";
import { groupBy } from "../support/collections.ts";
import { cure, mention, tfpx } from "../support/cure.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { UserError } from "../support/errors.ts";
import { counted } from "../support/text.ts";
import { planSteps, type Step, type Steps } from "./disk-steps.ts";

const TASK_TIMEOUT_MS = 600_000;

/** Changes one guest. Each write carries the digest of the config that it was decided on. */
class GuestWriter {
  private disks: GuestDisks;

  constructor(private readonly comparison: Comparison) {
    this.disks = comparison.disks;
  }

  private async send(action: "config" | "resize", parameters: ApiParameters): Promise<void> {
    const { client, live } = this.comparison;
    const path = ["nodes", live.node, live.type, live.vmid, action];
    // A VM's POST runs as a task, so a slow storage cannot outlast the request. Containers have only PUT.
    const method = action === "config" && live.type === "qemu" ? "post" : "put";
    const upid = await client[method](path, upidSchema, { ...parameters, digest: this.disks.digest });
    await waitForTask(client, upid, TASK_TIMEOUT_MS);
    this.disks = await readGuestDisks(client, live);
  }

  private async update(slot: string, step: Step & { kind: "update" }): Promise<void> {
    const { bytes, grows, options } = step;
    if (grows && bytes) await this.send("resize", { disk: slot, size: formatSize(bytes) });
    // The pending drive, if there is one: writing back the one in force would cancel the pending change.
    const { drive } = this.disks.slots.get(slot) ?? {};
    if (!drive || drive.volume !== step.slot.attached?.drive.volume) throw changedMeanwhile(slot);
    const wanted = withOptions(drive, {
      ...options,
      ...(bytes && bytes !== notedSize(drive) && { size: formatSize(bytes) }),
    });
    if (formatDrive(wanted) !== formatDrive(drive)) await this.send("config", { [slot]: formatDrive(wanted) });
  }

  async carryOut(step: Step): Promise<void> {
    const { slot, live } = step.slot;
    // An earlier step brought a new digest, which would also cover a change that somebody made just after it.
    if (!isDeepStrictEqual(this.disks.slots.get(slot), live)) throw changedMeanwhile(slot);
    if (step.kind === "attach") await this.send("config", { [slot]: formatDrive(step.drive) });
    else if (step.kind === "detach") await this.send("config", { delete: slot });
    else await this.update(slot, step);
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
  return { ...planSteps(adoption.comparisons), preparation: { ...adoption, change } };
}

export interface Outcome {
  readonly done: readonly Step[];
  /** A guest's first failure ends its steps, and the other guests go on. */
  readonly failures: readonly Diagnostic[];
}

export async function carryOut(steps: readonly Step[], onDone: (step: Step) => void): Promise<Outcome> {
  const [done, failures]: [Step[], Diagnostic[]] = [[], []];
  for (const [comparison, own] of groupBy(steps, (step) => step.comparison)) {
    const writer = new GuestWriter(comparison);
    for (const step of own) {
      try {
        await writer.carryOut(step);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        const { address } = comparison.guest;
        const again = cure`${tfpx("disk", "push", address)} can be run again, and goes on from what the guest has by then.`;
        failures.push(problem("push-failed", address, `${step.slot.slot}: ${error.message}`, [...error.cures, again]));
        break;
      }
      done.push(step);
      onDone(step);
    }
  }
  return { done, failures };
}

/** Reads the guests that had steps again, and records in state what they have now. */
export async function settle(project: Project, { preparation, steps }: Push): Promise<Patch> {
  const stepped = groupBy(steps, ({ comparison }) => comparison.guest.address);
  const isTouched = ({ guest }: Comparison): boolean => stepped.has(guest.address);
  const { readings, unread } = await readDisks(preparation.comparisons.filter(isTouched));
  const guests = new Map(managedGuests(project).map((guest) => [guest.address, guest]));
  const untouched = preparation.comparisons.filter((each) => !isTouched(each));
  const comparisons = [...readings, ...untouched].flatMap((reading) => {
    const guest = guests.get(reading.guest.address);
    return (guest && compare(project, { ...reading, guest }, guest.instance)) ?? [];
  });
  const draft = new ChangeDraft(project);
  const adoption = await adoptDisks({ root: project, comparisons }, draft, () => false);
  const isNew = (address: string, slot: string): boolean =>
    !!stepped.get(address)?.some((step) => step.slot.slot === slot);
  return {
    ...adoption,
    change: { ...draft.build(`disk push: record ${counted(adoption.fixes.length, "disk")}`), undoNote: UNDO_NOTE },
    diagnostics: [...unread, ...pendingRestarts(comparisons, isNew)],
  };
}
