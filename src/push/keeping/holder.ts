import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { KeepJournal } from "../../project/keeping/journal.ts";
import type { KeepOrder } from "../../project/keeping/order.ts";
import { HOLDER_PREFIX, type KeepRecord, notesOf, recordIn } from "../../project/keeping/record.ts";
import { kindName } from "../../project/matching.ts";
import type { PveClient } from "../../pve/client.ts";
import { isOnline, readCluster } from "../../pve/cluster.ts";
import { holdsDrive, parseDrive, storageOf } from "../../pve/drives.ts";
import { PveError } from "../../pve/errors.ts";
import { upidSchema, waitForTask } from "../../pve/tasks.ts";
import { contentSchema } from "../../pve/volumes.ts";
import { unique } from "../../support/collections.ts";
import { UserError } from "../../support/errors.ts";
import { listed } from "../../support/text.ts";
import { type Config, GuestHandle, TASK_TIMEOUT_MS } from "./guest.ts";

/** The guest that owns one guest's data volumes during its rebuild, and the record of that rebuild. */
export class Holder {
  /** Change it, then `save` it, and only then take the step that it announces. */
  record: KeepRecord;
  isMade: boolean;
  /** The run whose record is in the holder's notes. */
  #writer: string;
  /** Where it was last found, which spares a list of the whole cluster at each step. */
  #handle: GuestHandle | undefined;

  /** @param taken The record of an earlier run, which this one takes over at its first `save`. */
  constructor(
    readonly client: PveClient,
    record: KeepOrder["record"],
    private readonly journal: KeepJournal,
    private readonly taken?: KeepRecord,
  ) {
    const run = { id: randomUUID(), host: hostname(), pid: process.pid, isOver: false };
    this.record = { ...structuredClone(record), run };
    this.isMade = !!taken;
    this.#writer = taken?.run.id ?? run.id;
  }

  /** On whichever node it is now. Undefined if the VMID is free, or is that of another kind of guest. */
  async find(vmid: number): Promise<GuestHandle | undefined> {
    const cluster = await readCluster(this.client);
    if (!cluster.quorate) throw new UserError(`${this.client.endpoint} has no quorum`, "Restore quorum.");
    const guest = cluster.guests.get(vmid);
    if (guest?.type !== this.record.kind) return undefined;
    if (!isOnline(cluster, guest.node))
      throw new UserError(
        `${kindName(guest.type)} ${vmid} is on ${guest.node}, which is down`,
        `Bring ${guest.node} back.`,
      );
    return new GuestHandle(this.client, guest);
  }

  /** The holder and its config, once its notes show that no other run has taken over. */
  async read(): Promise<{ handle: GuestHandle; config: Config }> {
    const { vmid } = this.record.holder;
    const found = (await this.#configOf(this.#handle)) ?? (await this.#configOf(await this.find(vmid)));
    if (!found) throw new UserError(`the holder ${vmid} is not on the cluster`, "Find out who has removed it.");
    const { handle, config } = found;
    this.#handle = handle;
    const id = recordIn(config.description, vmid)?.run.id;
    // A save whose reply was lost may have been carried out.
    if (id !== this.#writer && id !== this.record.run.id)
      throw new UserError(
        `another run has taken over the holder ${vmid}, or its notes were changed`,
        "Let that run end.",
      );
    this.record.holder.node = handle.guest.node;
    return { handle, config };
  }

  async create(more: KeepOrder["parameters"]): Promise<void> {
    const { kind, holder, old } = this.record;
    this.journal.write(this.record);
    const name = `${HOLDER_PREFIX}${old.vmid}`;
    const own = kind === "lxc" ? { hostname: name, ostype: "unmanaged", unprivileged: 1 } : { name };
    const parameters = { vmid: holder.vmid, description: notesOf(this.record), ...own, ...more };
    await waitForTask(
      this.client,
      await this.client.post(["nodes", holder.node, kind], upidSchema, parameters),
      TASK_TIMEOUT_MS,
    );
    this.isMade = true;
  }

  /** The digest keeps two runs from both taking over, and the config's lock waits for a reassignment that still runs. */
  async save(): Promise<void> {
    this.journal.write(this.record);
    const { handle, config } = await this.read();
    await handle.set({ description: notesOf(this.record), digest: config.digest });
    this.#writer = this.record.run.id;
    if (this.taken) this.journal.remove(this.taken);
  }

  /** Lets any later run take over. If the holder cannot be told, this checkout's journal still says so. */
  async release(): Promise<void> {
    this.record.run.isOver = true;
    await this.save();
  }

  /** Forgets a holder that was never made. */
  forget(): void {
    this.journal.remove(this.record);
  }

  /** By id, the sizes of the volumes on a storage that bear a VMID, whether or not a config names them. */
  async volumesOf({ guest }: GuestHandle, storage: string): Promise<Map<string, number>> {
    const path = ["nodes", guest.node, "storage", storage, "content"];
    const volumes = await this.client.get(path, contentSchema, { vmid: guest.vmid });
    return new Map(volumes.map(({ volid, size }) => [volid, size ?? 0]));
  }

  /** Only if it owns nothing but a container's own root disk, whatever the record says. */
  async destroy(): Promise<void> {
    const { handle, config } = await this.read();
    const named = Object.keys(config).filter(holdsDrive);
    const ids = [...named.map((key) => parseDrive(config[key] ?? "")), ...this.record.volumes].map(
      ({ volume }) => volume,
    );
    const left: string[] = [];
    for (const storage of unique(ids.flatMap((volume) => storageOf(volume) ?? [])))
      left.push(...(await this.volumesOf(handle, storage)).keys());
    const root = parseDrive(config.rootfs ?? "").volume;
    const others = unique([...left, ...named.map((key) => parseDrive(config[key] ?? "").volume)]).filter(
      (volume) => volume !== root,
    );
    if (others.length > 0)
      throw new UserError(
        `the holder, ${handle.name}, still has ${listed(others)}`,
        "Reassign or remove what it has in PVE.",
      );
    await handle.task("delete", []);
    this.forget();
  }

  async #configOf(handle: GuestHandle | undefined): Promise<{ handle: GuestHandle; config: Config } | undefined> {
    try {
      return handle && { handle, config: await handle.config() };
    } catch (error) {
      if (error instanceof PveError && (error.isGuestAbsent || error.isNodeDown)) return undefined;
      throw error;
    }
  }
}
