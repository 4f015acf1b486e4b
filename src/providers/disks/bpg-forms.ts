import type { JsonObject } from "../../terraform/state.ts";
import { isBefore, type Version } from "../version.ts";
import { hasBlock } from "./declared.ts";
import { format, label, nameOf, onlyOn, option, sizeInGib, storage } from "./fields.ts";
import type { DiskForm, DiskForms, Field } from "./form.ts";

const OLDEST = "0.57.0";
const SENT = { isAlwaysSent: true };

const SPEEDS = {
  iops_read: "iops_rd",
  iops_read_burstable: "iops_rd_max",
  iops_write: "iops_wr",
  iops_write_burstable: "iops_wr_max",
  read: "mbps_rd",
  read_burstable: "mbps_rd_max",
  write: "mbps_wr",
  write_burstable: "mbps_wr_max",
};

export function since(version: Version, first: string, ...fields: Field[]): Field[] {
  return isBefore(version, first) ? [] : fields;
}

function source(name: string): Field {
  return { name, role: "source", read: () => "" };
}

function vmDiskEffects(version: Version): DiskForm["effects"] {
  const before = (other: string): boolean => isBefore(version, other);
  const common = { placement: "move", option: "restart", smaller: before("0.66.2") ? "recur" : "fail" } as const;
  const sizes = before("0.66.2")
    ? ({ larger: "restart", stale: "restart" } as const)
    : ({ larger: "grow", stale: "update" } as const);
  if (before("0.58.1")) {
    const counts = ["dropped", "unrecorded", "appended", "inserted", "missing", "leftover"];
    const undeclared = before("0.54.0") ? "replace" : "unnoticed";
    return { ...common, ...sizes, undeclared, ...Object.fromEntries(counts.map((gap) => [gap, "replace"])) };
  }
  return {
    ...common,
    ...sizes,
    undeclared: before("0.97.0") ? "unnoticed" : "hidden-detach",
    dropped: before("0.83.2") ? "fail" : before("0.97.0") ? "unnoticed" : "detach",
    unrecorded: "restart",
    appended: "attach",
    inserted: "share",
    missing: "fail",
    leftover: "update",
  };
}

function vmDisk(slot: string, version: Version): DiskForm {
  const fields: Field[] = [
    label("interface", () => slot),
    storage("datastore_id", "local-lvm"),
    // A refresh reads a disk below 1 GiB as 0, and from 0.88.0 then keeps what state has.
    sizeInGib("size", 8, isBefore(version, "0.88.0") ? 0 : 1),
    format("file_format"),
    { name: "path_in_datastore", role: "placement", read: ({ drive }) => nameOf(drive.volume) },
    source("file_id"),
    ...since(version, "0.79.0", source("import_from")),
    option("aio", "aio", "io_uring", SENT),
    option("backup", "backup", true, SENT),
    option("cache", "cache", "none", SENT),
    option("discard", "discard", "ignore", SENT),
    onlyOn(/scsi|virtio/, slot, option("iothread", "iothread", false, SENT)),
    option("replicate", "replicate", true, SENT),
    onlyOn(/ide|sata|scsi/, slot, option("ssd", "ssd", false, SENT)),
    ...since(version, "0.60.0", option("serial", "serial", "")),
    ...since(version, "0.109.0", onlyOn(/scsi/, slot, option("queues", "queues", 0))),
    ...Object.entries(SPEEDS).map(([name, key]) => option(`speed[0].${name}`, key, 0)),
  ];
  return { blocks: ["disk"], fields, effects: vmDiskEffects(version) };
}

/** These are fixed when the volume is made, so they are sent with a new one and never changed. */
function fixed(field: Field): Field {
  return { ...field, role: "placement" };
}

function firmware(block: string, fields: readonly Field[], replaces: boolean, isClone: boolean): DiskForm {
  const unless = <Other>(effect: Other): Other | "replace" => (replaces ? "replace" : effect);
  return {
    blocks: [block],
    fields: [storage("datastore_id", "local-lvm"), ...fields],
    effects: {
      undeclared: isClone ? "unnoticed" : unless("update"),
      dropped: unless("update"),
      unrecorded: unless("swap"),
      appended: unless("restart"),
      missing: "unnoticed",
      leftover: unless("update"),
      placement: "move",
    },
  };
}

function vmForm(slot: string, version: Version, isClone: boolean): DiskForm {
  if (slot === "efidisk0") {
    const type = fixed(option("type", "efitype", "2m", SENT));
    const keys = fixed(option("pre_enrolled_keys", "pre-enrolled-keys", false, SENT));
    return firmware("efi_disk", [format("file_format"), type, keys], isBefore(version, "0.97.1"), isClone);
  }
  if (slot !== "tpmstate0") return vmDisk(slot, version);
  return firmware(
    "tpm_state",
    [fixed(option("version", "version", "v2.0", SENT))],
    isBefore(version, "0.91.0"),
    isClone,
  );
}

export function readOnly(version: Version): DiskForms["readOnly"] {
  if (!isBefore(version, OLDEST)) return undefined;
  return {
    reason: `tfpx changes no disks under bpg/proxmox before ${OLDEST}`,
    nextStep: `Upgrade the provider to ${OLDEST} or later.`,
  };
}

export function bpgVmForms(version: Version, stored: JsonObject): DiskForms {
  return {
    blocks: ["disk", "efi_disk", "tpm_state"],
    of: (slot) => vmForm(slot, version, hasBlock(stored, "clone")),
    readOnly: readOnly(version),
  };
}

/** It reads and changes only the slots and the attributes that its map has. */
export function bpgClonedVmForms(declares: (slot: string) => boolean): DiskForms {
  const form: DiskForm = {
    blocks: ["disk"],
    fields: [storage("datastore_id"), sizeInGib("size_gb", undefined)],
    effects: { dropped: "unnoticed", appended: "attach", missing: "attach", smaller: "fail", larger: "grow" },
  };
  return {
    blocks: ["disk"],
    of: (slot) => (declares(slot) ? form : undefined),
    readOnly: {
      reason: "tfpx changes no disks of a cloned_vm resource",
      nextStep: "Edit its `disk` map by hand, and read the plan.",
    },
  };
}
