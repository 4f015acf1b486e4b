import { kindOf, notedSize, storageOf } from "../../pve/drives.ts";
import { GIB } from "../../pve/sizes.ts";
import { byteOrder } from "../../support/text.ts";
import { type Element, elementsAt, hasBlock, sameEffect, sizeIn, textIn, unsorted } from "../attributes.ts";
import { format, label, nameOf, sizeInGib, storage } from "../disk-fields.ts";
import { block, derived, devices, flag, integer, local, text } from "../fields.ts";
import type {
  Block,
  DeclaredDisk,
  DiskContext,
  DiskHazards,
  DiskSchema,
  Disks,
  Effect,
  ImportContext,
  Table,
} from "../schema.ts";
import { isOnBus } from "../settings.ts";
import { REPLACE, RESTART } from "../values.ts";
import { isBefore, type Version } from "../version.ts";
import { fileAtCreation, onlyDisk, readOnly } from "./guest.ts";
import { COMPARES_DISKS_SINCE, RESTARTING_DISK_OPTIONS, restartsToGrow } from "./updates.ts";

/** From here on, an update of any disk detaches those that have no block. */
const DETACHES_SINCE = "0.97.0";
/** Before this, disks were read back in the order of their slots as text. */
const KEEPS_ORDER_SINCE = "0.54.0";

const SENT = { isAlwaysSent: true };
/** Sent with a new volume, and never changed on one that exists. */
const FIXED = { ...SENT, role: "placement" } as const;
const datastore = storage({ default: "local-lvm" });

const disk: Table = {
  interface: label(({ slot }) => slot),
  // The provider splits at the first colon, even in a path on the host.
  datastore_id: {
    ...datastore,
    fromDrive: ({ drive }) => drive.volume.slice(0, Math.max(drive.volume.indexOf(":"), 0)),
  },
  path_in_datastore: storage({
    part: "volume",
    isSpelled: false,
    fromDrive: ({ drive }) => nameOf(drive.volume),
    read: ({ config, key }) => (kindOf(config.drive(key)) === "host" ? nameOf(config.drive(key).volume) : undefined),
  }),
  // A refresh reads a disk below 1 GiB as 0, and from 0.88.0 then keeps what state has.
  size: sizeInGib(
    {
      default: 8,
      absent: 1,
      isBlankIfAbsent: true,
      read: ({ config, key }) => Math.floor((notedSize(config.drive(key)) ?? 0) / GIB) || undefined,
      before: { "0.88.0": { fromDrive: sizeInGib().fromDrive } },
      change: "in-place",
    },
    1,
  ),
  file_format: format({ before: { "0.58.1": REPLACE } }),
  file_id: local(undefined, { role: "source", ...fileAtCreation }),
  import_from: local(undefined, { role: "source", since: "0.79.0" }),
  aio: text("aio", { default: "io_uring", ...SENT }),
  backup: flag("backup", { default: true, ...SENT }),
  cache: text("cache", { default: "none", ...SENT }),
  discard: text("discard", { default: "ignore", ...SENT }),
  iothread: flag("iothread", { buses: /scsi|virtio/, ...SENT }),
  queues: integer("queues", { buses: /scsi/, since: "0.109.0" }),
  replicate: flag("replicate", { default: true, ...SENT }),
  serial: text("serial", { since: "0.60.0" }),
  ssd: flag("ssd", { buses: /ide|sata|scsi/, ...SENT }),
  speed: block(
    {
      read: integer("mbps_rd"),
      read_burstable: integer("mbps_rd_max"),
      write: integer("mbps_wr"),
      write_burstable: integer("mbps_wr_max"),
      iops_read: integer("iops_rd"),
      iops_read_burstable: integer("iops_rd_max"),
      iops_write: integer("iops_wr"),
      iops_write_burstable: integer("iops_wr_max"),
    },
    { isWritten: ({ config, key }) => /,(mbps|iops)_(rd|wr)(_max)?=/.test(config.peek(key) ?? "") },
  ),
};

/** An import skips these while they have the provider's defaults, and declaring them then puts blank ones in their place. */
function firmware(slot: string, fields: Table): Block {
  return devices(
    ({ config }) => (storageOf(config.drive(slot).volume) ? [slot] : []),
    { datastore_id: datastore, ...fields },
    {
      ...RESTART,
      holdsDisks: true,
      isWritten({ settings, writesStateDirectly, ignored, path }, body): boolean {
        const isDefault = Object.keys(body).length === 1 && body.datastore_id === datastore.default;
        // A written `pre-enrolled-keys=0` is never taken for the default.
        if (isDefault && !settings.has("pre-enrolled-keys") && !writesStateDirectly) ignored.push(path);
        return true;
      },
    },
  );
}

/** An import reads whatever is in `ide3` as the CD-ROM drive, and no other. */
function cdromSlot({ config, ignored, path, writesStateDirectly }: ImportContext): string[] {
  const drives = config.slots("cdrom").filter((slot) => /^(ide|sata)|^scsi(\d|1[0-3])$/.test(slot));
  const slot = drives.includes("ide3") ? "ide3" : drives[0];
  if (slot ? slot !== "ide3" && !writesStateDirectly : config.has("ide3")) ignored.push(path);
  return slot ? [slot] : [];
}

export const diskFields: Table = {
  efi_disk: firmware("efidisk0", {
    file_format: format({ before: { "0.90.0": REPLACE } }),
    type: text("efitype", { default: "2m", ...FIXED, ...REPLACE }),
    pre_enrolled_keys: flag("pre-enrolled-keys", { ...FIXED, before: { "0.90.0": REPLACE } }),
  }),
  tpm_state: firmware("tpmstate0", { version: text("version", { default: "v2.0", ...FIXED, ...REPLACE }) }),
  disk: devices(({ config }) => config.slots("volume", "host"), disk, { holdsDisks: true, ...RESTART }),
  cdrom: devices(cdromSlot, {
    interface: derived(({ key }) => key),
    file_id: derived(({ config, key }) => config.drive(key).volume),
    enabled: local(false),
  }),
};

function diskEffects(version: Version): DiskSchema["effects"] {
  const before = (other: string): boolean => isBefore(version, other);
  const common: DiskSchema["effects"] = {
    placement: "move",
    ...(before(COMPARES_DISKS_SINCE)
      ? { option: "restart", smaller: "recur", larger: "restart", stale: "restart" }
      : { option: "update", smaller: "fail", larger: "grow", stale: "update" }),
  };
  if (before("0.58.1")) {
    const counts = sameEffect("replace", "dropped", "unrecorded", "appended", "inserted", "missing", "leftover");
    return { ...common, ...counts, undeclared: before(KEEPS_ORDER_SINCE) ? "replace" : "unnoticed" };
  }
  return {
    ...common,
    undeclared: before(DETACHES_SINCE) ? "unnoticed" : "hidden-detach",
    dropped: before("0.83.2") ? "fail" : before(DETACHES_SINCE) ? "unnoticed" : "detach",
    unrecorded: "restart",
    appended: "attach",
    inserted: "share",
    missing: "fail",
    leftover: "update",
  };
}

function diskRestarts({ version, configured, stored, live }: DiskContext): DiskSchema["restarts"] {
  // Any change of a disk writes `aio` to each drive that has a block.
  const lacksAio = elementsAt(configured, ["disk"]).some(({ values }) => {
    const { drive } = live.slots.get(textIn(values.interface) ?? "") ?? {};
    return !!drive && !drive.options.aio;
  });
  const after = { hotplug: configured.hotplug ?? stored.hotplug ?? null };
  return (kind, field) =>
    configured.reboot_after_update !== false &&
    (lacksAio ||
      RESTARTING_DISK_OPTIONS.includes(field?.key ?? "") ||
      (kind === "larger" && restartsToGrow({ after, version })));
}

function diskSchema(resource: DiskContext): Omit<DiskSchema, "fields"> {
  return {
    blocks: ["disk"],
    effects: diskEffects(resource.version),
    // It converts no volume, and the plan hides a change of the path alone.
    fieldEffects: { file_format: "recur", path_in_datastore: "unnoticed", file_id: "replace" },
    restarts: diskRestarts(resource),
    keepsVolumeByPosition: !isBefore(resource.version, DETACHES_SINCE),
  };
}

/** A refresh reads these from any VM but a clone. The provider takes a TPM off a VM, but never an EFI disk. */
function firmwareSchema(slot: string, { version, stored }: DiskContext): Omit<DiskSchema, "fields"> {
  const isEfi = slot === "efidisk0";
  const isClone = hasBlock(stored, "clone");
  const unless = (effect: Effect): Effect => (isBefore(version, isEfi ? "0.97.1" : "0.91.0") ? "replace" : effect);
  const removal = unless(isEfi ? (isClone ? "update" : "recur") : "detach");
  return {
    blocks: [isEfi ? "efi_disk" : "tpm_state"],
    effects: {
      undeclared: isClone ? "unnoticed" : removal,
      dropped: removal,
      unrecorded: isClone ? unless("swap") : "nothing",
      appended: unless("restart"),
      missing: "unnoticed",
      leftover: unless("update"),
      placement: "move",
    },
    fieldEffects: { file_format: "swap", pre_enrolled_keys: "swap" },
  };
}

function declaredDisk({ path, values }: Element): DeclaredDisk {
  const [store, name] = [textIn(values.datastore_id), textIn(values.path_in_datastore)];
  return {
    path,
    values,
    slot: textIn(values.interface) ?? "",
    kind: name?.startsWith("/") || name?.startsWith("iso/") ? "other" : "volume",
    storage: store,
    bytes: sizeIn(values.size),
    volume: store && name && `${store}:${name}`,
  };
}

export const disks: Disks = {
  read: (attributes) => [
    ...elementsAt(attributes, ["disk"]).map(declaredDisk),
    ...onlyDisk(attributes, "efi_disk", "efidisk0"),
    ...onlyDisk(attributes, "tpm_state", "tpmstate0"),
  ],
  schemaOf: (slot, resource) =>
    /^(efidisk|tpmstate)/.test(slot) ? firmwareSchema(slot, resource) : diskSchema(resource),
  hazards(slot, version, changes): DiskHazards {
    if (!isOnBus(slot)) return { reallocates: changes(slot === "efidisk0" ? "efi_disk" : "tpm_state") };
    if (!changes("disk")) return {};
    return { attachesPlannedVolume: true, ...(!isBefore(version, DETACHES_SINCE) && { detaches: "always" }) };
  },
  orderFault: (all, version) =>
    isBefore(version, KEEPS_ORDER_SINCE)
      ? unsorted(
          all.filter(({ path }) => path[0] === "disk"),
          byteOrder,
        )
      : undefined,
  cloudInit: {
    blockIn: (attributes) => elementsAt(attributes, ["initialization"])[0],
    argument: "datastore_id",
    default: "local-lvm",
    effect: "restart",
  },
  readOnly,
};
