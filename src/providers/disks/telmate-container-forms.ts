import { numberOf } from "../../pve/drives.ts";
import type { JsonObject } from "../../terraform/state.ts";
import type { Version } from "../version.ts";
import { hasBlock } from "./declared.ts";
import { computed, label, mountPath, nameOf, option, sizeWithUnit, storage } from "./fields.ts";
import type { DiskForm, DiskForms } from "./form.ts";
import { EFFECTS_3, readOnly } from "./telmate-forms.ts";

export function telmateContainerForms(version: Version, stored: JsonObject): DiskForms {
  const volume = computed("volume", ({ drive }) => drive.volume);
  const sizes = { smaller: "recur", larger: "grow", stale: "recur" } as const;
  const root: DiskForm = {
    blocks: ["rootfs"],
    hasTextSize: true,
    fields: [storage("storage"), sizeWithUnit(), volume],
    effects: { ...sizes, placement: "replace" },
  };
  const mount: DiskForm = {
    blocks: ["mountpoint"],
    isSorted: true,
    hasTextSize: true,
    fields: [
      label("key", ({ slot }) => String(numberOf(slot))),
      label("slot", ({ slot }) => numberOf(slot)),
      storage("storage"),
      mountPath("mp"),
      sizeWithUnit(),
      ...["acl", "backup", "quota", "replicate", "shared"].map((name) => option(name, name, false)),
      volume,
      computed("file", ({ drive }) => nameOf(drive.volume)),
    ],
    effects: {
      ...EFFECTS_3,
      ...sizes,
      unrecorded: "swap",
      undeclared: hasBlock(stored, "mountpoint") ? "detach" : "unnoticed",
    },
  };
  return {
    blocks: ["rootfs", "mountpoint"],
    of: (slot) => (slot === "rootfs" ? root : mount),
    readOnly: readOnly(version),
  };
}

export function telmateGuestContainerForms(uses: (block: string) => boolean): DiskForms {
  const fields = [storage("storage"), sizeWithUnit()];
  return {
    blocks: ["root_mount", "mount", "mounts"],
    of: (slot) =>
      slot === "rootfs"
        ? { blocks: ["root_mount"], fields, effects: { smaller: "recur", larger: "grow", placement: "move" } }
        : { blocks: [uses("mount") ? "mount" : "mounts"], fields, effects: EFFECTS_3 },
    readOnly: {
      reason: "tfpx changes no disks of a proxmox_lxc_guest resource",
      nextStep: "Edit its blocks by hand, and read the plan.",
    },
  };
}
