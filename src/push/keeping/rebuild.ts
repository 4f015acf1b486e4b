// The steps that take one guest's data volumes through its rebuild. Each starts from what the cluster has, so that
// the same code goes forward, goes back, and finishes what an earlier run has left.
import type { KeptVolume, RecordedGuest } from "../../project/keeping/record.ts";
import { compareGuests, type GuestDescription } from "../../project/matching.ts";
import { diskSlots, toolFor } from "../../pve/data-volumes.ts";
import { formatDrive, isUnused, kindOf, notedSize, ownerOf, parseDrive, storageOf } from "../../pve/drives.ts";
import { readGuestDisks } from "../../pve/guest-disks.ts";
import { formatSize } from "../../pve/sizes.ts";
import { readLastTask, readTaskTypesAfter } from "../../pve/task-history.ts";
import { command, mention } from "../../support/cure.ts";
import { type Diagnostic, warning } from "../../support/diagnostic.ts";
import { UserError } from "../../support/errors.ts";
import { type GuestHandle, keyOf } from "./guest.ts";
import type { Holder } from "./holder.ts";
import { concludeMove, isParked, reassign } from "./reassign.ts";

/** A guest that has seen only these has run nothing, and is not another guest with the same VMID. */
const IDLE_TASKS = /^((qm|vz|ha)(create|config|shutdown|stop)|resize|qmmove|move_volume)$/;

export interface Reporter {
  say(message: string): void;
  warn(diagnostic: Diagnostic): void;
}

export class Rebuild {
  constructor(
    readonly holder: Holder,
    private readonly reporter: Reporter,
  ) {}

  get isAllParked(): boolean {
    return this.holder.record.volumes.every((kept) => isParked(this.holder, kept));
  }

  say(message: string): void {
    this.reporter.say(`${this.holder.record.address}: ${message}`);
  }

  async concludeMoves(): Promise<void> {
    for (const kept of this.holder.record.volumes) await concludeMove(this.holder, kept);
  }

  /** The guest with this VMID, unless it is known to be another than the one described. */
  async findSame(known: Omit<GuestDescription, "kind"> & { readonly vmid: number }): Promise<GuestHandle | undefined> {
    const [{ kind }, handle] = [this.holder.record, await this.holder.find(known.vmid)];
    const verdict = handle && compareGuests({ ...known, kind }, { ...(await handle.describe()), kind }).verdict;
    return verdict === "same" || (verdict === "unknown" && !known.name) ? handle : undefined;
  }

  /** The old guest, if it still exists. A new one can have its VMID, name and MAC addresses, but comes with blank volumes. */
  async findOld(): Promise<GuestHandle | undefined> {
    const { old, heir, unused, volumes } = this.holder.record;
    const handle = heir || unused ? undefined : await this.findSame(old);
    const config = await handle?.config();
    return volumes.some((kept) => isParked(this.holder, kept) && config?.[kept.from]) ? undefined : handle;
  }

  /** Before another new guest takes the place of one that failed. No volume may be left on that one. */
  forgetHeir(): void {
    const { record } = this.holder;
    for (const kept of record.volumes) Object.assign(kept, { blank: undefined, wanted: undefined });
    Object.assign(record, { heir: undefined, unprotected: undefined });
  }

  /** Notes that the guest with this VMID, which may not exist yet, holds nothing of value now. */
  async noteUnused(guest: { vmid: number; node: string; name: string | undefined }): Promise<void> {
    this.holder.record.unused = { ...guest, after: await readLastTask(this.holder.client, guest.node) };
    await this.holder.save();
  }

  /** Whether it has not been started since `noteUnused`. */
  async isUnused(handle: GuestHandle): Promise<boolean> {
    return (await this.activityOf(handle))?.length === 0;
  }

  /** Whether it is the new guest, has had only its first start, and has no disk left but the boot disk that a rebuild frees. */
  async hasOnlyBooted(handle: GuestHandle): Promise<boolean> {
    const { client, record } = this.holder;
    if (record.heir?.vmid !== handle.vmid || !(await this.findSame(record.heir))) return false;
    const disks = await readGuestDisks(client, handle.guest);
    const activity = await this.activityOf(handle);
    return diskSlots(disks).length <= 1 && disks.unused.size === 0 && /^(qm|vz)start$/.test(activity?.join() ?? "");
  }

  /** Takes to the holder each volume that a guest has. */
  async park(interrupted?: AbortSignal): Promise<void> {
    const { holder } = this;
    await this.concludeMoves();
    for (const kept of holder.record.volumes.filter((each) => !isParked(holder, each))) {
      if (interrupted?.aborted) throw new UserError("tfpx was interrupted", []);
      const source = await this.ownerOf(kept);
      await this.stop(source);
      const target = await this.holderBeside(source);
      const before = kept.volume;
      await reassign(holder, kept, source, target, kept.from);
      this.say(`${before} (${kept.from}) is now ${kept.volume}, held by ${target.name}`);
    }
  }

  /** For a rebuild that did not get as far as destroying the old guest. */
  async giveBack(old: GuestHandle): Promise<void> {
    for (const kept of this.holder.record.volumes.filter((each) => isParked(this.holder, each))) {
      await this.stop(old);
      await this.attach(kept, old, kept.from);
    }
    await this.restore(old, this.holder.record.old);
  }

  /** @param isFresh This run's apply has just made the guest, so that its own data volumes hold nothing to keep. */
  async handOver(heir: GuestHandle, { isFresh }: { readonly isFresh: boolean }): Promise<void> {
    const { holder } = this;
    const { record } = holder;
    await this.concludeMoves();
    const isKnown = record.heir?.vmid === heir.vmid && !!(await this.findSame(record.heir));
    if (!isKnown) {
      await this.park();
      this.forgetHeir();
      if (record.unused?.vmid !== heir.vmid) record.stopped = undefined;
      record.heir = await heir.describe();
      await holder.save();
    }
    if (record.volumes.some((kept) => isParked(holder, kept) || kept.wanted)) {
      await this.stop(heir);
      if (isFresh && !(await this.isUnused(heir)))
        await this.noteUnused({ vmid: heir.vmid, node: heir.guest.node, name: record.heir?.name });
      const mayFree = isFresh || (await this.isUnused(heir));
      await this.unprotect(heir);
      for (const kept of record.volumes) {
        if (isParked(holder, kept)) {
          await this.clearSlot(kept, heir, mayFree);
          await this.attach(kept, heir, kept.to);
        }
        await this.fit(kept, heir);
      }
    }
    await this.restore(heir, record.heir);
  }

  /** Starts the guest if tfpx stopped it, and destroys the empty holder. */
  async finish(guest: GuestHandle): Promise<void> {
    const { record } = this.holder;
    const config = await guest.config();
    const astray = record.volumes.find(({ volume }) => !keyOf(config, volume));
    if (astray)
      throw new UserError(
        `${guest.name} does not have ${astray.volume}`,
        "Find out who has removed it, and attach it again.",
      );
    if (record.stopped === guest.vmid) {
      this.say(`starting ${guest.name}`);
      await guest.start();
    }
    await this.holder.destroy();
  }

  /** The types of a stopped guest's tasks since `noteUnused`, the idle ones apart. Undefined if they are not known. */
  private async activityOf(handle: GuestHandle): Promise<string[] | undefined> {
    const { client, record } = this.holder;
    const { unused } = record;
    if (unused?.vmid !== handle.vmid || unused.node !== handle.guest.node || (await handle.isRunning()))
      return undefined;
    if (unused.name && unused.name.toLowerCase() !== (await handle.describe()).name?.toLowerCase()) return undefined;
    return (await readTaskTypesAfter(client, unused, unused.after))?.filter((type) => !IDLE_TASKS.test(type));
  }

  private async ownerOf({ volume }: KeptVolume): Promise<GuestHandle> {
    const { old, heir } = this.holder.record;
    const known = heir ?? old;
    const handle = known.vmid === ownerOf(volume) ? await this.findSame(known) : undefined;
    if (handle) return handle;
    throw new UserError(
      `the guest that had ${volume} is gone, or its VMID is another guest's now`,
      `See whether the volume still exists. Reassign by hand what the holder ${this.holder.record.holder.vmid} has, and then destroy the holder.`,
    );
  }

  private async stop(guest: GuestHandle): Promise<void> {
    if (!(await guest.isMeantToRun())) return;
    this.holder.record.stopped = guest.vmid;
    await this.holder.save();
    this.say(`shutting ${guest.name} down`);
    await guest.shutDown();
  }

  /** PVE reassigns only within a node. */
  private async holderBeside({ guest }: GuestHandle): Promise<GuestHandle> {
    const { handle } = await this.holder.read();
    if (handle.guest.node === guest.node) return handle;
    this.say(`migrating the holder, ${handle.name}, from ${handle.guest.node} to ${guest.node}`);
    await handle.task("post", ["migrate"], { target: guest.node });
    return (await this.holder.read()).handle;
  }

  private async attach(kept: KeptVolume, guest: GuestHandle, slot: string): Promise<void> {
    // The volume is likely to get the name that the blank one had.
    kept.blank = undefined;
    await reassign(this.holder, kept, await this.holderBeside(guest), guest, slot);
    this.say(
      `${guest.name} has its old ${kept.from} back, as ${kept.volume}${slot === kept.from ? "" : ` in ${slot}`}`,
    );
  }

  /** Protection forbids detaching, and makes a container drop a volume in the middle of its reassignment. */
  private async unprotect(guest: GuestHandle): Promise<void> {
    if ((await guest.config()).protection !== "1") return;
    this.holder.record.unprotected = guest.vmid;
    await this.holder.save();
    await guest.set({ protection: 0 });
  }

  /** The only place that frees a volume. */
  private async clearSlot(kept: KeptVolume, guest: GuestHandle, mayFree: boolean): Promise<void> {
    const { [kept.to]: text, digest } = await guest.config();
    if (text) {
      const drive = parseDrive(text);
      if (kindOf(drive) !== "volume" || ownerOf(drive.volume) !== guest.vmid)
        throw new UserError(
          `${kept.to} of ${guest.name} holds ${drive.volume}, which is no volume of its own`,
          `Detach ${kept.to} in PVE.`,
        );
      Object.assign(kept, { blank: drive.volume, wanted: drive.options });
      await this.holder.save();
      await guest.set({ delete: kept.to, digest });
    }
    const config = await guest.config();
    const key = kept.blank && keyOf(config, kept.blank);
    if (!key) return;
    if (!isUnused(key))
      throw new UserError(
        `${guest.name} still has ${kept.blank} in ${key}`,
        "Shut the guest down, and detach that volume.",
      );
    if (mayFree) return guest.set({ delete: key, digest: config.digest });
    const removal = command(toolFor(guest.guest.type), "set", String(guest.vmid), "--delete", key);
    this.reporter.warn(
      warning(
        "blank-volume-left",
        this.holder.record.address,
        `${guest.name} may have written to ${kept.blank}, which was in ${kept.to}, so that volume stays as ${key}`,
        `When you are sure that it holds nothing, free it with ${mention(removal)} on ${guest.guest.node}.`,
      ),
    );
  }

  /** The volume brings its old options and size, and the block may ask for others. */
  private async fit(kept: KeptVolume, guest: GuestHandle): Promise<void> {
    if (!kept.wanted) return;
    const { volume, to } = kept;
    const size = (await this.holder.volumesOf(guest, storageOf(volume) ?? "")).get(volume);
    const wanted = notedSize({ volume, options: kept.wanted });
    if (size && wanted && wanted > size) {
      this.say(`growing ${volume} from ${formatSize(size)} to ${formatSize(wanted)}`);
      await guest.task("put", ["resize"], { disk: to, size: formatSize(wanted) });
    }
    const { [to]: text = "", digest } = await guest.config();
    const drive = parseDrive(text);
    if (drive.volume !== volume)
      throw new UserError(`${to} of ${guest.name} does not hold ${volume}`, "Attach it there in PVE.");
    const { size: _size, format: _format, ...options } = kept.wanted;
    const own = Object.entries(drive.options).filter(([name]) => name === "size" || name === "format");
    const fitted = formatDrive({
      volume,
      options: { ...options, ...Object.fromEntries(own), ...(size === wanted && size && { size: formatSize(size) }) },
    });
    if (fitted !== formatDrive(drive)) await guest.set({ [to]: fitted, digest });
    kept.wanted = undefined;
    await this.holder.save();
  }

  private async restore(guest: GuestHandle, { boot }: Partial<RecordedGuest> = {}): Promise<void> {
    const config = await guest.config();
    const changes = {
      ...(boot?.trim() && config.boot !== boot && { boot }),
      ...(this.holder.record.unprotected === guest.vmid && config.protection !== "1" && { protection: 1 }),
    };
    if (Object.keys(changes).length > 0) await guest.set({ ...changes, digest: config.digest });
  }
}
