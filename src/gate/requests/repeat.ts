import * as z from "zod/mini";
import { pendingSchema } from "../../pve/guest-disks.ts";
import { contentSchema } from "../../pve/volumes.ts";
import { unique } from "../../support/collections.ts";
import { listed } from "../../support/text.ts";
import { duration } from "../scheduling/progress.ts";
import { type Ask, read } from "./api.ts";
import { type Effects, type GuestWrite, makesGuest, volumesIn } from "./operations.ts";
import { lockIn, pause, type TaskWatch, waitedInVain } from "./tasks.ts";

/** A destroy, a conversion or a migration can free or rename a volume without a trace in the guest's config. */
const TRACEABLE: readonly GuestWrite["action"][] = ["clone", "create", "config", "resize", "move"];

/** Decides whether a write that met a lock is sent again. That takes proof that it has made no guest and no volume. */
export class Repeat {
  readonly #pauses: number[];
  #volumesBefore: string | undefined;

  /** @param what For people: `copying 104`. */
  constructor(
    private readonly write: GuestWrite,
    private readonly effects: Effects,
    private readonly ask: Ask,
    private readonly run: TaskWatch,
    private readonly what: string,
  ) {
    this.#pauses = [...run.patience.repeatPausesMs];
  }

  get isPossible(): boolean {
    const { copies, locks } = this.effects;
    return this.write.action === "clone" || (TRACEABLE.includes(this.write.action) && copies.length + locks.length > 0);
  }

  /** To be awaited just before each try. */
  async noteVolumes(): Promise<void> {
    if (this.isPossible && !makesGuest(this.write)) this.#volumesBefore = await this.#volumes();
  }

  /** Pauses, and then says whether to try again. */
  async isDue(failure: string, abandoned: AbortSignal): Promise<boolean> {
    const isPassing = this.write.action === "clone" ? lockIn(failure) : this.isPossible && waitedInVain(failure);
    if (!isPassing || abandoned.aborted) return false;
    const [{ say }, pauseMs, met] = [this.run, this.#pauses.shift(), `${this.what} met a lock (${failure})`];
    if (pauseMs === undefined) {
      say(`${met} once more. Apply again when the backup or the other run that holds it has ended.`);
      return false;
    }
    say(`${met}; repeating it in ${duration(pauseMs)}`);
    await pause(pauseMs, abandoned);
    if (abandoned.aborted) return false;
    const obstacle = await (makesGuest(this.write) ? this.#takenVmid() : this.#changedVolumes());
    if (obstacle) say(`${this.what} is not repeated, because ${obstacle}. Look at the guest.`);
    else if (makesGuest(this.write) && lockIn(failure) === "storage") await this.#reportLeftovers();
    return !obstacle;
  }

  async #takenVmid(): Promise<string | undefined> {
    const free = await read(this.ask, `/cluster/nextid?vmid=${this.effects.vmid}`, z.coerce.number());
    return free === undefined ? "that VMID is not free" : undefined;
  }

  /** PVE stores the keys of a write one by one. Setting one twice does no harm, but allocating twice would. */
  async #changedVolumes(): Promise<string | undefined> {
    const now = await this.#volumes();
    if (now === undefined || this.#volumesBefore === undefined) return "its volumes could not be compared";
    return now === this.#volumesBefore ? undefined : "some of its volumes have changed";
  }

  /** Which volume is in which slot, or is to be. */
  async #volumes(): Promise<string | undefined> {
    const { node, type, vmid } = this.write;
    const keys = await read(this.ask, `/nodes/${node}/${type}/${vmid}/pending`, pendingSchema);
    const volumes = keys?.flatMap(({ key, value, pending }) =>
      [value, pending].flatMap((text) => (text ? volumesIn({ [key]: text }) : [])),
    );
    return volumes && JSON.stringify(unique(volumes.map(({ slot, id }) => `${slot} ${id}`)).sort());
  }

  /** PVE needs the same lock to clean up, and only logs it when that fails too. */
  async #reportLeftovers(): Promise<void> {
    const { copies, locks, node, vmid } = this.effects;
    for (const storage of unique([...copies, ...locks]).filter((name) => name !== undefined)) {
      const path = `/nodes/${node}/storage/${encodeURIComponent(storage)}/content?vmid=${vmid}`;
      const volumes = (await read(this.ask, path, contentSchema)) ?? [];
      const left = volumes.map(({ volid }) => volid).filter((volid) => !volid.includes(":backup/"));
      if (left.length > 0) this.run.say(`warning: the failed try left ${listed(left)}. Remove with \`pvesm free\`.`);
    }
  }
}
