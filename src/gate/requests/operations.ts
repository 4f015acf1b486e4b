import { holdsDrive, isUnused, kindOf, notedSize, parseDrive, storageOf } from "../../pve/drives.ts";

export type Parameters = Readonly<Record<string, string>>;

/** A write to a guest that can meet a lock. Power actions are not among them: boots must overlap. */
export interface GuestWrite {
  readonly action: "create" | "destroy" | "clone" | "config" | "resize" | "move" | "migrate" | "template";
  readonly node: string;
  readonly type: "qemu" | "lxc";
  /** Undefined when the guest is being created. */
  readonly vmid: number | undefined;
}

/** What a write will do, in PVE's terms. A storage that could not be found out is undefined. */
export interface Effects {
  /** Onto these storages of `node`, which slows down whoever holds their locks. */
  readonly copies: readonly (string | undefined)[];
  /** Takes the locks of these storages, and copies nothing. */
  readonly locks: readonly (string | undefined)[];
  readonly node: string;
  /** The guest that it changes or makes. */
  readonly vmid: number;
  /** The size of its disks, for a copy whose log shows its lock times: a VM's full clone, or the move of a VM's disk. */
  readonly bytes?: number;
  /** The guest that it clones, and whether other clones may read that meanwhile. */
  readonly source?: { readonly vmid: number; readonly isShared: boolean };
}

/** What the effects depend on. Each is asked only when it matters. */
export interface Lookups {
  config(): Promise<Parameters | undefined>;
  isStopped(): Promise<boolean>;
  storage(name: string): Promise<{ readonly shared: boolean; readonly type: string } | undefined>;
}

const ACTIONS = new Map<string, GuestWrite["action"]>([
  ["POST ", "create"],
  ["DELETE /ID", "destroy"],
  ["POST /ID/clone", "clone"],
  ["POST /ID/config", "config"],
  ["PUT /ID/config", "config"],
  ["PUT /ID/resize", "resize"],
  ["POST /ID/move_disk", "move"],
  ["POST /ID/move_volume", "move"],
  ["POST /ID/migrate", "migrate"],
  ["POST /ID/template", "template"],
]);

/** @param path Below `/api2/json`, without a query or a final slash. */
export function guestWriteOf(method: string, path: string): GuestWrite | undefined {
  const [, node, type, vmid, rest = ""] = /^\/nodes\/([^/]+)\/(qemu|lxc)(?:\/(\d+))?(\/\w+)?$/.exec(path) ?? [];
  const action = ACTIONS.get(`${method} ${vmid ? "/ID" : ""}${rest}`);
  if (!action || !node || (type !== "qemu" && type !== "lxc")) return undefined;
  return { action, node, type, vmid: vmid ? Number(vmid) : undefined };
}

export function makesGuest({ action }: GuestWrite): boolean {
  return action === "clone" || action === "create";
}

export async function effectsOf(write: GuestWrite, parameters: Parameters, lookups: Lookups): Promise<Effects> {
  const effects = await EFFECTS[write.action](write, parameters, lookups);
  return { copies: [], locks: [], node: write.node, vmid: write.vmid ?? Number(parameters.vmid), ...effects };
}

type EffectsOf = (write: GuestWrite, parameters: Parameters, lookups: Lookups) => Promise<Partial<Effects>>;

const EFFECTS: Readonly<Record<GuestWrite["action"], EffectsOf>> = {
  async clone({ type, vmid = 0 }, { newid, full, storage }, lookups): Promise<Partial<Effects>> {
    const config = await lookups.config();
    const isTemplate = config?.template === "1";
    const storages = storage ? [storage] : storagesOf(config, ({ slot }) => !isUnused(slot));
    const isFull = full ? /^(1|on|yes|true)$/i.test(full) : !isTemplate;
    const isShared = type === "qemu" && (isTemplate || (await lookups.isStopped()));
    const bytes = type === "qemu" && isFull ? bytesOf(config, ({ slot }) => !isUnused(slot)) : 0;
    return { [isFull ? "copies" : "locks"]: storages, bytes, vmid: Number(newid), source: { vmid, isShared } };
  },

  async create({ type }, parameters): Promise<Partial<Effects>> {
    const { copies, locks } = allocationsIn(parameters);
    if (parameters.archive) return { copies: [parameters.storage] };
    if (type === "qemu") return { copies, locks };
    // A container's template is unpacked onto its new volumes.
    return { copies: parameters.rootfs ? locks : [...locks, parameters.storage ?? "local"] };
  },

  async config(_write, parameters, lookups): Promise<Partial<Effects>> {
    const { copies, locks } = allocationsIn(parameters);
    const deleted = (parameters.delete ?? "").split(/[,;\s]+/);
    const touched = [...deleted, ...Object.keys(parameters)].filter(holdsDrive);
    const config = touched.length > 0 ? await lookups.config() : {};
    // Any other disk that leaves its slot is only detached.
    const freed = storagesOf(config, ({ slot, id, isCloudInit }) => {
      if (deleted.includes(slot)) return isCloudInit || isUnused(slot) || Boolean(parameters.force);
      return isCloudInit && touched.includes(slot) && !volumesIn(parameters).some((kept) => kept.id === id);
    });
    return { copies, locks: [...locks, ...freed] };
  },

  async resize(_write, { disk }, lookups): Promise<Partial<Effects>> {
    const [storage] = storagesOf(await lookups.config(), ({ slot }) => slot === disk);
    const type = storage && (await lookups.storage(storage))?.type;
    return !type || type.startsWith("lvm") ? { locks: [storage] } : {};
  },

  async move({ type }, { disk, volume, storage }, lookups): Promise<Partial<Effects>> {
    const [config, isMoved] = [await lookups.config(), ({ slot }: Volume): boolean => slot === (disk ?? volume)];
    // Without a storage, the volume is renamed for another guest.
    if (!storage) return { locks: storagesOf(config, isMoved) };
    return { copies: [storage], bytes: type === "qemu" ? bytesOf(config, isMoved) : 0 };
  },

  async migrate({ node }, parameters, lookups): Promise<Partial<Effects>> {
    const mapping = parameters.targetstorage ?? parameters["target-storage"] ?? "";
    const copies: (string | undefined)[] = [];
    for (const storage of storagesOf(await lookups.config())) {
      if (!storage || !(await lookups.storage(storage))?.shared) copies.push(storage && mapped(storage, mapping));
    }
    return { copies, node: parameters.target ?? node };
  },

  destroy: lockEveryVolume,
  template: lockEveryVolume,
};

async function lockEveryVolume(
  _write: GuestWrite,
  _parameters: Parameters,
  lookups: Lookups,
): Promise<Partial<Effects>> {
  return { locks: storagesOf(await lookups.config()) };
}

function storagesOf(
  config: Parameters | undefined,
  counts: (volume: Volume) => boolean = () => true,
): (string | undefined)[] {
  if (!config) return [undefined];
  return volumesIn(config)
    .filter(counts)
    .map(({ storage }) => storage);
}

function bytesOf(config: Parameters | undefined, counts: (volume: Volume) => boolean): number {
  return volumesIn(config ?? {})
    .filter(counts)
    .reduce((sum, { bytes }) => sum + bytes, 0);
}

function allocationsIn(parameters: Parameters): { copies: string[]; locks: string[] } {
  const wanted = volumesIn(parameters).filter(({ isRequest }) => isRequest);
  return {
    copies: wanted.filter(({ isImport }) => isImport).map(({ storage }) => storage),
    locks: wanted.filter(({ isImport }) => !isImport).map(({ storage }) => storage),
  };
}

/** PVE's list of `SOURCE:TARGET` pairs, in which a lone name takes the rest and `1` keeps each name. */
function mapped(storage: string, mapping: string): string {
  const entries = mapping.split(/[,;\s]+/).map((entry) => entry.split(":"));
  const paired = entries.find(([source, target]) => target && source === storage)?.[1];
  const [rest] = entries.find((entry) => entry.length === 1) ?? [];
  return paired ?? (rest && rest !== "1" ? rest : storage);
}

/** A guest's own volume, in its config or in a request. */
interface Volume {
  readonly slot: string;
  readonly id: string;
  readonly storage: string;
  readonly bytes: number;
  readonly isCloudInit: boolean;
  /** Asks PVE to allocate: `ceph:32`, `ceph:cloudinit`. */
  readonly isRequest: boolean;
  readonly isImport: boolean;
}

/** Leaves out ISOs, empty drives and host paths. */
export function volumesIn(settings: Readonly<Record<string, string>>): Volume[] {
  return Object.entries(settings).flatMap(([slot, text]) => {
    if (!holdsDrive(slot)) return [];
    const drive = parseDrive(text);
    const [id, storage, kind] = [drive.volume, storageOf(drive.volume), kindOf(drive)];
    if (!storage || kind === "cdrom") return [];
    const [isRequest, isImport] = [/:([\d.]+|cloudinit)$/.test(id), "import-from" in drive.options];
    return { slot, id, storage, bytes: notedSize(drive) ?? 0, isCloudInit: kind === "cloudinit", isRequest, isImport };
  });
}
