import { familyOf, flagOf, numberOf } from "../../pve/drives.ts";
import type { JsonObject } from "../../terraform/state.ts";
import { isBefore, type Version } from "../version.ts";
import { computed, format, label, nameOf, onlyOn, option, sizeWithUnit, storage } from "./fields.ts";
import type { DiskForm, DiskForms, Field } from "./form.ts";

const SLOTS_ON = new Map([
  ["ide", 4],
  ["sata", 6],
  ["scsi", 31],
  ["virtio", 16],
]);

/** `iops_r_burst` is PVE's `iops_rd_max`, and so on. */
const LIMITS = ["iops", "mbps"].flatMap((unit) =>
  Object.entries({ r: "rd", wr: "wr" }).flatMap(([way, key]) => [
    option(`${unit}_${way}_concurrent`, `${unit}_${key}`, 0),
    option(`${unit}_${way}_burst`, `${unit}_${key}_max`, 0),
    ...(unit === "iops" ? [option(`iops_${way}_burst_length`, `iops_${key}_max_length`, 0)] : []),
  ]),
);

const discard: Field = {
  ...option("discard", "discard", false),
  options: (value) => ({ discard: String(value) === "true" ? "on" : undefined }),
};

function diskNumber(volume: string, prefix: RegExp): number {
  return Number(new RegExp(`${prefix.source}-\\d+-disk-(\\d+)`).exec(volume)?.[1] ?? -1);
}

/** What both forms of 3.x have. The nested one lacks the options that a bus lacks. */
function diskFields(slot: string, isNested: boolean): Field[] {
  const on = (buses: RegExp, field: Field): Field[] =>
    isNested && !buses.test(slot) ? [] : [onlyOn(buses, slot, field)];
  return [
    storage("storage"),
    sizeWithUnit(),
    format("format", isNested ? { fallback: "raw" } : { isSpelled: true }),
    option("asyncio", "aio", ""),
    option("backup", "backup", true),
    option("cache", "cache", ""),
    discard,
    ...on(/ide|sata|scsi/, option("emulatessd", "ssd", false)),
    ...on(/scsi|virtio/, option("iothread", "iothread", false)),
    ...on(/scsi|virtio/, option("readonly", "ro", false)),
    option("replicate", "replicate", true, { fallback: false }),
    option("serial", "serial", ""),
    option("wwn", "wwn", ""),
    ...LIMITS,
    computed("id", ({ drive }) => diskNumber(drive.volume, /vm/)),
    computed("linked_disk_id", ({ drive }) => diskNumber(drive.volume, /base/)),
  ];
}

export const EFFECTS_3 = {
  undeclared: "detach",
  dropped: "detach",
  appended: "attach",
  inserted: "attach",
  missing: "attach",
  smaller: "swap",
  larger: "grow",
  placement: "move",
  option: "restart",
  stale: "recur",
} as const;

function emptyBlocks(names: Iterable<string>): JsonObject {
  return Object.fromEntries([...names].map((name) => [name, []]));
}

function nested(slot: string, version: Version): DiskForm {
  const bus = familyOf(slot);
  const kinds = ["cdrom", ...(bus === "virtio" ? [] : ["cloudinit"]), "disk", "passthrough"];
  return {
    blocks: ["disks", bus, slot, "disk"],
    shells: [
      emptyBlocks(SLOTS_ON.keys()),
      emptyBlocks(Array.from({ length: SLOTS_ON.get(bus) ?? 0 }, (_, number) => `${bus}${number}`)),
      { ...emptyBlocks(kinds), ...(!isBefore(version, "3.0.1-rc9") && { ignore: false }) },
    ],
    fields: diskFields(slot, true),
    effects: EFFECTS_3,
  };
}

function listed(slot: string, version: Version): DiskForm {
  return {
    blocks: ["disk"],
    isSorted: true,
    fields: [
      label("slot", () => slot),
      label("type", () => "disk"),
      ...diskFields(slot, false),
      ...Object.entries({ disk_file: "", iso: "", passthrough: false }).map(([name, value]) =>
        computed(name, () => value),
      ),
    ],
    effects: isBefore(version, "3.0.2-rc02")
      ? EFFECTS_3
      : { ...EFFECTS_3, undeclared: "hidden-detach", unrecorded: "update" },
  };
}

function numberedFlag(name: string): Field {
  return { ...option(name, name, 0), read: ({ drive }) => Number(flagOf(drive, name) ?? false) };
}

/** 2.9: the slot's number is the block's position. */
function numbered(slot: string, version: Version): DiskForm {
  const limits = ["", "_rd", "_wr"].flatMap((way) => [
    ...["", "_max", "_max_length"].map((kind) => `iops${way}${kind}`),
    ...(way ? [`mbps${way}`, `mbps${way}_max`] : ["mbps"]),
  ]);
  return {
    blocks: ["disk"],
    isSorted: true,
    hasTextSize: true,
    fields: [
      label("type", () => familyOf(slot)),
      storage("storage"),
      sizeWithUnit("G"),
      format("format"),
      option("aio", "aio", ""),
      isBefore(version, "2.9.13") ? numberedFlag("backup") : option("backup", "backup", true),
      option("cache", "cache", "none"),
      option("discard", "discard", ""),
      ...["iothread", "replicate", "ssd"].map(numberedFlag),
      ...limits.map((name) => option(name, name, 0)),
      computed("slot", () => numberOf(slot)),
      computed("file", ({ drive }) => nameOf(drive.volume)),
      computed("volume", ({ drive }) => drive.volume),
      computed("media", () => ""),
    ],
    effects: { ...EFFECTS_3, undeclared: "recur", dropped: "recur", smaller: "recur", placement: "recur" },
  };
}

function firmware(block: string, fields: readonly Field[]): DiskForm {
  const gaps = ["dropped", "unrecorded", "appended", "leftover", "placement"];
  return {
    blocks: [block],
    fields: [storage("storage"), ...fields.map((field): Field => ({ ...field, role: "placement" }))],
    effects: {
      undeclared: "unnoticed",
      missing: "unnoticed",
      ...Object.fromEntries(gaps.map((gap) => [gap, "replace"])),
    },
  };
}

export function readOnly(version: Version): DiskForms["readOnly"] {
  const isOld = isBefore(version, "2.9.0");
  if (!isOld && (isBefore(version, "3.0.0") || !isBefore(version, "3.0.1-rc2"))) return undefined;
  return {
    reason: `tfpx changes no disks under Telmate/proxmox ${isOld ? "before 2.9" : "3.0.1-rc1"}`,
    nextStep: `Upgrade the provider to ${isOld ? "2.9.14" : "3.0.1-rc2"} or later.`,
  };
}

/** `uses` says whether the resource has such a block, and `stored` which blocks its version knows. */
export function telmateVmForms(version: Version, uses: (block: string) => boolean, stored: JsonObject): DiskForms {
  function of(slot: string): DiskForm | undefined {
    if (slot === "efidisk0") {
      const type = option("efitype", "efitype", "2m", { fallback: "4m", isAlwaysSent: true });
      const keys = isBefore(version, "3.0.2-rc04") ? [] : [option("pre_enrolled_keys", "pre-enrolled-keys", false)];
      return "efidisk" in stored ? firmware("efidisk", [type, ...keys]) : undefined;
    }
    if (slot === "tpmstate0") {
      const standard = option("version", "version", "v1.2", { fallback: "v2.0", isAlwaysSent: true });
      return "tpm_state" in stored ? firmware("tpm_state", [standard]) : undefined;
    }
    if (!uses("disk")) return (isBefore(version, "3.0.0") ? numbered : nested)(slot, version);
    return (isBefore(version, "3.0.1-rc2") ? numbered : listed)(slot, version);
  }
  return {
    blocks: ["disk", "disks", "efidisk", "tpm_state"],
    of,
    missesPending: !isBefore(version, "3.0.2-rc01"),
    readOnly: readOnly(version),
  };
}
