import { isDeepStrictEqual } from "node:util";
import { withOptions } from "../drift/disks/actions.ts";
import type { Comparison } from "../drift/disks/compare.ts";
import { noteDetached } from "../drift/disks/detached.ts";
import type { Move } from "../drift/disks/moves.ts";
import { readCluster } from "../pve/cluster.ts";
import { type Drive, formatDrive, formatOf, notedSize, storageOf } from "../pve/drives.ts";
import { PveError } from "../pve/errors.ts";
import { type GuestDisks, readGuestDisks } from "../pve/guest-disks.ts";
import { readGuestTasks } from "../pve/migration.ts";
import type { ApiParameters } from "../pve/session.ts";
import { formatSize } from "../pve/sizes.ts";
import { failureOf, poll, readExitStatus, TaskError, upidSchema, waitForTask } from "../pve/tasks.ts";
import { readVolumes, volumeKey } from "../pve/volumes.ts";
import { orUserError, UserError } from "../support/errors.ts";
import type { Step } from "./disk-steps.ts";
import { findAgain, movedMeanwhile } from "./identity.ts";
import { isRefusal, type StepResult } from "./outcome.ts";
import { taskProgress } from "./progress.ts";

const TASK_TIMEOUT_MS = 600_000;

export interface WriteOptions {
  /** The root module, which keeps the list of detached volumes. */
  readonly directory: string;
  /** Whether PVE deletes the volume that a move has copied. */
  readonly deletesSource: boolean;
  report(step: Step, news: string): void;
}

function changedMeanwhile(slot: string): UserError {
  return new UserError(`${slot} changed on the cluster while tfpx was at work`, "Check that you still want the push.");
}

function hasArrived(drive: Drive | undefined, { storage, format }: Move): boolean {
  return !!drive && storageOf(drive.volume) === storage && (!format || formatOf(drive) === format);
}

/** Changes one guest. Each write carries the digest of the config that it was decided on. */
export class GuestWriter {
  /** Undefined after a write, until the next one needs it. */
  private disks: GuestDisks | undefined;
  /** What the step at hand comes to if an error ends it now. */
  private status: StepResult["status"] = "not-started";
  /** The part of that step which has been done, as a clause. */
  private partDone: string | undefined;
  private isConfirmed = false;

  constructor(
    private readonly comparison: Comparison,
    private readonly options: WriteOptions,
  ) {
    this.disks = comparison.disks;
  }

  private async read(): Promise<GuestDisks> {
    this.disks ??= await readGuestDisks(this.comparison.client, this.comparison.live);
    return this.disks;
  }

  private async request(method: "post" | "put", action: string, parameters: ApiParameters): Promise<string | null> {
    const { client, live } = this.comparison;
    const path = ["nodes", live.node, live.type, live.vmid, action];
    const { digest } = await this.read();
    [this.disks, this.status] = [undefined, "unknown"];
    return client[method](path, upidSchema, { ...parameters, digest }).catch((error: unknown) => {
      // A container's write can answer 500 after it has taken effect.
      const isDoubtful = live.type === "lxc" && method === "put" && error instanceof PveError && error.status === 500;
      if (isRefusal(orUserError(error)) && !isDoubtful) this.status = "failed";
      throw error;
    });
  }

  private async send(action: "config" | "resize", parameters: ApiParameters): Promise<void> {
    const { client, live } = this.comparison;
    // A VM's POST runs as a task, so a slow storage cannot outlast the request. Containers have only PUT.
    const method = action === "config" && live.type === "qemu" ? "post" : "put";
    await waitForTask(client, await this.request(method, action, parameters), TASK_TIMEOUT_MS);
    this.status = "failed";
  }

  /** Gives the task's exit status. A copy takes as long as its disk is large, so there is no deadline. */
  private async follow(step: Step, upid: string): Promise<string> {
    const { client } = this.comparison;
    const progress = taskProgress(client, (news) => this.options.report(step, news));
    const ask = async (): Promise<string | undefined> => {
      const exitStatus = await readExitStatus(client, upid);
      if (!exitStatus) await progress(upid);
      return exitStatus;
    };
    return (await poll(ask, Number.POSITIVE_INFINITY)) as string;
  }

  /** A move outlives a run that was interrupted, and the guest shows no lock for it. True if there was one. */
  private async awaitEarlierMove(step: Step): Promise<boolean> {
    const { client, live } = this.comparison;
    const tasks = await readGuestTasks(client, /^(qmmove|move_volume)$/);
    const running = tasks.find(({ vmid, node, exitStatus }) => vmid === live.vmid && node === live.node && !exitStatus);
    if (!running) return false;
    this.options.report(step, "waiting for the move that is under way");
    await this.follow(step, running.upid);
    this.disks = undefined;
    return true;
  }

  /** Gives the drive as it is afterwards. */
  private async move(step: Step, move: Move): Promise<Drive | undefined> {
    const [{ slot, live }, { storage, format }] = [step.slot, move];
    const now = async (): Promise<Drive | undefined> => (await this.read()).slots.get(slot)?.drive;
    if ((await this.awaitEarlierMove(step)) && hasArrived(await now(), move)) return now();
    if (!isDeepStrictEqual((await this.read()).slots.get(slot), live)) throw changedMeanwhile(slot);
    this.options.report(step, `moving to ${storage}`);
    const common = { storage, delete: Number(this.options.deletesSource) };
    const upid = await (this.comparison.live.type === "lxc"
      ? this.request("post", "move_volume", { ...common, volume: slot })
      : this.request("post", "move_disk", { ...common, disk: slot, format }));
    const failure = upid && failureOf(upid, await this.follow(step, upid));
    if (failure) throw failure;
    this.partDone = "the disk has moved";
    return now();
  }

  private async grow(slot: string, bytes: number): Promise<void> {
    await this.send("resize", { disk: slot, size: formatSize(bytes) });
    this.partDone = "the disk has grown";
  }

  private async update(step: Step & { kind: "update" }): Promise<void> {
    const { bytes, grows, options, move } = step;
    const { slot, attached } = step.slot;
    const volume = (move ? await this.move(step, move) : attached?.drive)?.volume;
    if (grows && bytes) await this.grow(slot, bytes);
    // The pending drive, if there is one: writing back the one in force would cancel the pending change.
    const { drive } = (await this.read()).slots.get(slot) ?? {};
    if (!drive || drive.volume !== volume) throw changedMeanwhile(slot);
    // A move notes the size of the new volume, which its storage may have rounded up.
    const isNoteOff = bytes && !move && bytes !== notedSize(drive);
    const wanted = withOptions(drive, { ...options, ...(isNoteOff && { size: formatSize(bytes) }) });
    if (formatDrive(wanted) !== formatDrive(drive)) await this.send("config", { [slot]: formatDrive(wanted) });
  }

  private async attach({ slot: { slot }, drive, isReturned, growsTo }: Step & { kind: "attach" }): Promise<void> {
    const { unused, slots } = await this.read();
    if (isReturned && !unused.has(drive.volume) && slots.get(slot)?.inForce?.volume !== drive.volume)
      throw changedMeanwhile(drive.volume);
    await this.send("config", { [slot]: formatDrive(drive) });
    this.partDone = "the volume is attached";
    if (growsTo) await this.grow(slot, growsTo);
  }

  private async detach({ slot: { slot, attached, trueBytes } }: Step): Promise<void> {
    const [{ comparison }, { directory }] = [this, this.options];
    const { volume = "", options } = attached?.drive ?? {};
    const note = { slot, volume, mountPath: options?.mp, bytes: trueBytes };
    // First, because nothing else would know the slot if the run ended now.
    noteDetached(directory, comparison, note);
    await this.send("config", { delete: slot });
    // The volume's date only adds certainty, and that of a file changes for as long as the guest has it.
    const disks = await this.read().catch(orUserError);
    if (disks instanceof UserError || !disks.unused.has(volume)) return;
    const { client, live } = comparison;
    const listed = await readVolumes(client, live.node, storageOf(volume) ?? "", undefined).catch(orUserError);
    if (listed instanceof UserError) return;
    noteDetached(directory, comparison, { ...note, created: listed.get(volumeKey(volume))?.created });
  }

  private async confirm(): Promise<void> {
    const { live } = await findAgain(this.comparison, await readCluster(this.comparison.client));
    if (live.node !== this.comparison.live.node) throw movedMeanwhile(live.node);
    this.isConfirmed = true;
  }

  async carryOut(step: Step): Promise<StepResult> {
    const { slot, live } = step.slot;
    [this.status, this.partDone] = ["not-started", undefined];
    try {
      if (!this.isConfirmed) await this.confirm();
      // An earlier step brought a new digest, which would also cover a change that somebody made just after it.
      if (!isDeepStrictEqual((await this.read()).slots.get(slot), live)) throw changedMeanwhile(slot);
      if (step.kind === "attach") await this.attach(step);
      else if (step.kind === "detach") await this.detach(step);
      else await this.update(step);
      // Hours may have passed.
      if (step.kind === "update" && step.move) this.isConfirmed = false;
      return { status: "done" };
    } catch (cause) {
      const error = orUserError(cause);
      if (!this.partDone) return { status: error instanceof TaskError ? "failed" : this.status, error };
      return { status: "unknown", error: new UserError(`${this.partDone}, but then ${error.message}`, error.cures) };
    }
  }
}
