// Telmate has three ways to write a VM's disks: numbered `disk` blocks in 2.9, and from 3.0 `disks` or listed `disk` blocks.
import { familyOf, isSlot, kindOf, numberOf, slotOrder, storageOf } from "../../pve/drives.ts";
import { isHotPlugged } from "../../pve/hotplug.ts";
import type { JsonObject } from "../../terraform/state.ts";
import { type Element, elementsAt, isSet, sameEffect, textIn, unsorted } from "../attributes.ts";
import { computed, format, label, nameOf, sizeWithUnit, storage } from "../disk-fields.ts";
import { block, derived, device, devices, flag, integer, local, number, sameNamed, text } from "../fields.ts";
import type {
  Block,
  DeclaredDisk,
  DiskContext,
  DiskHazards,
  DiskOrderFault,
  DiskSchema,
  Disks,
  Field,
  Table,
} from "../schema.ts";
import { isOnBus } from "../settings.ts";
import { CREATE_ONLY, FLAG, REPLACE, RESTART } from "../values.ts";
import { isBefore, type Version } from "../version.ts";
import { declaredDisk, disksBySlot, EFFECTS, onlyDisk, readOnly, uses } from "./guest.ts";
import { overlooksFlag } from "./updates.ts";
import { droppedOptions } from "./vm-writes.ts";

const LISTED_SINCE = "3.0.1-rc2";
const IGNORES_SINCE = "3.0.1-rc9";
/** A refresh reads the EFI disk from here on, and it can move. */
const READS_EFI_SINCE = "3.0.2-rc08";
/** From here on, what an `efidisk` block leaves unset stays as it is, and so does a disk without a block. */
const KEEPS_EFI_SINCE = "3.0.2-rc09";

const SLOTS_ON: Readonly<Record<string, number>> = { ide: 4, sata: 6, scsi: 31, virtio: 16 };

const options: Table = {
  asyncio: text("aio"),
  backup: flag("backup", { default: true }),
  cache: text("cache"),
  discard: flag("discard", { type: { ...FLAG, format: (value) => (isSet(value) ? "on" : "ignore") } }),
  emulatessd: flag("ssd", { buses: /ide|sata|scsi/ }),
  iothread: flag("iothread", { buses: /scsi|virtio/ }),
  readonly: flag("ro", { buses: /scsi|virtio/ }),
  replicate: flag("replicate", { absent: true }),
  serial: text("serial"),
  wwn: text("wwn"),
  mbps_r_concurrent: number("mbps_rd"),
  mbps_r_burst: number("mbps_rd_max"),
  iops_r_concurrent: integer("iops_rd"),
  iops_r_burst: integer("iops_rd_max"),
  iops_r_burst_length: integer("iops_rd_max_length"),
  mbps_wr_concurrent: number("mbps_wr"),
  mbps_wr_burst: number("mbps_wr_max"),
  iops_wr_concurrent: integer("iops_wr"),
  iops_wr_burst: integer("iops_wr_max"),
  iops_wr_burst_length: integer("iops_wr_max_length"),
};

function diskNumber(prefix: string): Field {
  return computed(({ drive }) => Number(new RegExp(`${prefix}-\\d+-disk-(\\d+)`).exec(drive.volume)?.[1] ?? -1));
}

const place = { storage: storage(), size: sizeWithUnit({ absent: "0T", change: "in-place" }) };
const numbers = { id: diskNumber("vm"), linked_disk_id: diskNumber("base") };

/** In these blocks it is sent, and then read back as unset. */
const wwn = text("wwn", { role: "label" });

/** The block for a slot, with one block inside that says what it holds. It lacks the options that its bus lacks. */
function slotFields(bus: string): Table {
  const own = Object.fromEntries(
    Object.entries(options).filter(([, each]) => "fields" in each || each.buses?.test(bus) !== false),
  );
  const holding = (kind: string, fields: Table): Block =>
    devices(({ config, key }) => (kindOf(config.drive(key)) === kind ? [key] : []), fields);
  const volume = (read: (id: string) => string | boolean | undefined): Field =>
    derived(({ config, key }) => read(config.drive(key).volume));
  return {
    cdrom: holding("cdrom", { iso: volume((id) => storageOf(id) && id), passthrough: volume((id) => id === "cdrom") }),
    ...(bus !== "virtio" && { cloudinit: holding("cloudinit", { storage: storage() }) }),
    disk: holding("volume", { ...place, format: format({ default: "raw" }), ...own, wwn, ...numbers }),
    passthrough: holding("host", { file: volume(String), size: local(), ...own }),
    ignore: local(undefined, { since: IGNORES_SINCE }),
  };
}

function slotsOn(bus: string): string[] {
  return Array.from({ length: SLOTS_ON[bus] ?? 0 }, (_, index) => `${bus}${index}`);
}

function busBlock(bus: string): Block {
  const fields = slotFields(bus);
  return block(Object.fromEntries(slotsOn(bus).map((slot) => [slot, device(slot, fields)])));
}

const listed: Table = {
  slot: label(({ slot }) => slot),
  type: label(() => "disk"),
  ...place,
  format: format({ isSpelled: true, mustBeWritten: true }),
  ...options,
  ...numbers,
  disk_file: computed(() => ""),
  iso: computed(() => ""),
  passthrough: computed(() => false),
};

/** A flag that the provider takes as 0 or 1. */
export const ZERO_OR_ONE = { type: { ...FLAG, zero: 0, parse: (value: string) => Number(FLAG.parse(value)) } };

/** The slot's number is the block's position. */
const numbered: Table = {
  type: label(({ slot }) => familyOf(slot)),
  storage: storage(),
  size: sizeWithUnit({}, "G"),
  format: format(),
  aio: text("aio"),
  backup: flag("backup", { default: true, before: { "2.9.13": { ...ZERO_OR_ONE, default: 0 } } }),
  cache: text("cache", { default: "none" }),
  discard: text("discard"),
  ...sameNamed((key) => flag(key, ZERO_OR_ONE), "iothread replicate ssd"),
  ...sameNamed(number, "iops iops_max iops_max_length mbps iops_rd iops_rd_max iops_rd_max_length mbps_rd mbps_rd_max"),
  ...sameNamed(number, "iops_wr iops_wr_max iops_wr_max_length mbps_wr mbps_wr_max"),
  slot: computed(({ slot }) => numberOf(slot)),
  file: computed(({ drive }) => nameOf(drive.volume)),
  volume: computed(({ drive }) => drive.volume),
  media: computed(() => ""),
};

/** Sent with a new volume, and never changed on one that exists. */
const FIXED = { role: "placement", ...REPLACE } as const;

function firmware(slot: string, fields: Table, more: Partial<Block>): Block {
  const keys: Block["keys"] = ({ config }) => (storageOf(config.drive(slot).volume) ? [slot] : []);
  return devices(keys, { storage: storage(), ...fields }, { holdsDisks: true, ...more });
}

function efiField(field: Field, byDefault: string | boolean): Field {
  return { ...field, isComputed: true, before: { [KEEPS_EFI_SINCE]: { isComputed: false, default: byDefault } } };
}

export const diskFields: Table = {
  efidisk: firmware(
    "efidisk0",
    {
      efitype: efiField(text("efitype", { absent: "2m", isAlwaysSent: true, ...FIXED }), "4m"),
      pre_enrolled_keys: efiField(flag("pre-enrolled-keys", { since: "3.0.1-rc7", ...FIXED }), false),
      format: efiField(format({ from: READS_EFI_SINCE }), "raw"),
    },
    { ...RESTART, before: { [READS_EFI_SINCE]: CREATE_ONLY } },
  ),
  tpm_state: firmware(
    "tpmstate0",
    { version: text("version", { default: "v2.0", absent: "v1.2", isAlwaysSent: true, ...FIXED }) },
    { since: "3.0.1-rc7", ...CREATE_ONLY },
  ),
  // An import declares every slot, since the provider detaches any that is not.
  disks: block(Object.fromEntries(Object.keys(SLOTS_ON).map((bus) => [bus, busBlock(bus)])), {
    holdsDisks: true,
    ...RESTART,
  }),
  disk: devices(() => [], listed, { holdsDisks: true, ...RESTART, before: { [LISTED_SINCE]: { fields: numbered } } }),
};

function emptyBlocks(names: readonly string[]): JsonObject {
  return Object.fromEntries(names.map((name) => [name, []]));
}

function shellsOf(bus: string, version: Version): JsonObject[] {
  const kinds = emptyBlocks(["cdrom", ...(bus === "virtio" ? [] : ["cloudinit"]), "disk", "passthrough"]);
  const holder = { ...kinds, ...(!isBefore(version, IGNORES_SINCE) && { ignore: false }) };
  return [emptyBlocks(Object.keys(SLOTS_ON)), emptyBlocks(slotsOn(bus)), holder];
}

const NEVER_READ: Pick<DiskSchema, "effects" | "isNeverRead"> = {
  isNeverRead: true,
  effects: {
    ...sameEffect("unnoticed", "undeclared", "missing"),
    ...sameEffect("replace", "dropped", "unrecorded", "appended", "leftover", "placement"),
  },
};

function detachesEfi(version: Version): boolean {
  return !isBefore(version, READS_EFI_SINCE) && isBefore(version, KEEPS_EFI_SINCE);
}

function efiSchema(version: Version): typeof NEVER_READ {
  if (isBefore(version, READS_EFI_SINCE)) return NEVER_READ;
  const effects = detachesEfi(version)
    ? ({ undeclared: "detach", dropped: "detach", missing: "unnoticed", leftover: "update" } as const)
    : ({ undeclared: "unnoticed", dropped: "unnoticed", missing: "replace" } as const);
  return { effects: { ...effects, appended: "replace", placement: "move" } };
}

/** In 2.9, `type` is the bus and the position gives the number. From 3.0.1-rc4, `slot` has both. */
function listedDisk(element: Element, index: number): DeclaredDisk {
  const { type, slot, media, passthrough } = element.values;
  const byPosition = `${textIn(type)}${index}`;
  if (isSlot(byPosition)) return declaredDisk(element, byPosition, media !== "cdrom");
  return declaredDisk(element, textIn(slot) ?? "", (textIn(type) ?? "disk") === "disk" && !isSet(passthrough));
}

function busesIn(attributes: JsonObject): Element[] {
  return Object.keys(SLOTS_ON).flatMap((bus) => elementsAt(attributes, ["disks", bus]));
}

function cloudInitBlock(attributes: JsonObject): Element | undefined {
  const [nested] = busesIn(attributes).flatMap(({ values, path }) =>
    Object.keys(values).flatMap((slot) => elementsAt(values, [slot, "cloudinit"], path)),
  );
  return nested ?? elementsAt(attributes, ["disk"]).find(({ values }) => values.type === "cloudinit");
}

/** From version 3, it restarts the VM for whatever PVE leaves pending. */
function restartsOf(slot: string, { version, configured, live }: DiskContext): DiskSchema["restarts"] {
  const isForbidden = configured.automatic_reboot === false && !overlooksFlag(version);
  const { inForce } = live.slots.get(slot) ?? {};
  return (_, field) => {
    const options = inForce && [field?.key ?? "", ...droppedOptions(inForce)];
    if (isHotPlugged({ hotplug: live.hotplugsDisks ? "disk" : "0" }, { key: slot, options })) return false;
    return isForbidden ? configured.automatic_reboot_severity !== "warning" && "fail" : true;
  };
}

export const disks: Disks = {
  read: (attributes) => [
    ...elementsAt(attributes, ["disk"]).map(listedDisk),
    ...busesIn(attributes).flatMap((bus) => disksBySlot(bus, "disk")),
    ...onlyDisk(attributes, "efidisk", "efidisk0"),
    ...onlyDisk(attributes, "tpm_state", "tpmstate0"),
  ],
  schemaOf(slot, resource): ReturnType<Disks["schemaOf"]> {
    const { version, stored } = resource;
    // State has a key for every block that its version knows.
    if (slot === "efidisk0") return "efidisk" in stored ? { blocks: ["efidisk"], ...efiSchema(version) } : undefined;
    if (slot === "tpmstate0") return "tpm_state" in stored ? { blocks: ["tpm_state"], ...NEVER_READ } : undefined;
    const [effects, restarts] = [{ ...EFFECTS, option: "update" } as const, restartsOf(slot, resource)];
    if (!uses(resource, "disk", "disks") && !isBefore(version, "3.0.0"))
      return {
        blocks: ["disks", familyOf(slot), slot, "disk"],
        shells: shellsOf(familyOf(slot), version),
        effects,
        fieldEffects: { wwn: "recur" },
        restarts,
      };
    const list = { blocks: ["disk"], isSorted: true };
    if (isBefore(version, LISTED_SINCE)) {
      const stuck = sameEffect("recur", "undeclared", "dropped", "smaller", "placement");
      return { ...list, hasTextSize: true, effects: { ...EFFECTS, ...stuck } };
    }
    if (isBefore(version, "3.0.2-rc02")) return { ...list, effects, restarts };
    return { ...list, effects: { ...effects, undeclared: "hidden-detach", unrecorded: "update" }, restarts };
  },
  hazards(slot, version): DiskHazards {
    if (slot === "efidisk0" && detachesEfi(version)) return { detaches: "always" };
    return isOnBus(slot) && !isBefore(version, "3.0.0") ? { detaches: "always", swapsIfLarger: true } : {};
  },
  orderFault(all): DiskOrderFault | undefined {
    const inList = all.filter(({ path }) => path[0] === "disk");
    if (inList.every(({ slot, values }) => values.slot === slot)) return unsorted(inList, slotOrder);
    const disk = inList.find(
      ({ slot, values }) => /^\d+$/.test(`${values.slot}`) && Number(values.slot) !== numberOf(slot),
    );
    return disk && { kind: "misnumbered", disk, written: `${familyOf(disk.slot)}${disk.values.slot}` };
  },
  missesPendingSince: "3.0.2-rc01",
  cloudInit: { blockIn: cloudInitBlock, argument: "storage", effect: "update" },
  readOnly,
};
