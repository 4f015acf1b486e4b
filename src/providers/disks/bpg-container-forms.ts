import { familyOf, storageOf } from "../../pve/drives.ts";
import type { GuestDisks } from "../../pve/guest-disks.ts";
import type { JsonObject } from "../../terraform/state.ts";
import { isBefore, type Version } from "../version.ts";
import { readOnly, since } from "./bpg-forms.ts";
import { hasBlock } from "./declared.ts";
import { computed, mountPath, option, sizeInGib, sizeWithUnit, storage } from "./fields.ts";
import type { DiskForm, DiskForms, Field } from "./form.ts";

/** The block names a storage or a volume, and state the volume. */
const mountedVolume: Field = {
  name: "volume",
  role: "placement",
  isSpelled: true,
  read: ({ drive }) => drive.volume,
  agrees: (given, stored) => String(given).split(":")[0] === String(stored).split(":")[0],
  spell: ({ drive }, given) => (/:\D/.test(String(given)) ? drive.volume : (storageOf(drive.volume) ?? "")),
};

const mountOptions: Field = {
  name: "mount_options",
  role: "option",
  fallback: [],
  read: ({ drive }) => drive.options.mountoptions?.split(";") ?? [],
  options: (value) => ({ mountoptions: [value].flat().join(";") || undefined }),
};

function containerForm(slot: string, version: Version, unseen: DiskForm["effects"]): DiskForm {
  const volume = since(
    version,
    "0.93.0",
    computed("path_in_datastore", ({ drive }) => drive.volume),
  );
  const isOld = isBefore(version, "0.93.0");
  if (slot === "rootfs") {
    return {
      blocks: ["disk"],
      fields: [storage("datastore_id", "local"), sizeInGib("size", 4), ...volume],
      effects: isOld
        ? { smaller: "replace", larger: "replace", stale: "replace", placement: "replace" }
        : { smaller: "fail", larger: "grow", stale: "fail", placement: "replace" },
    };
  }
  const gaps = "undeclared dropped unrecorded appended inserted missing leftover smaller larger placement stale";
  return {
    blocks: ["mount_point"],
    isSorted: true,
    hasTextSize: true,
    fields: [
      mountedVolume,
      sizeWithUnit(),
      mountPath("path"),
      ...volume,
      option("acl", "acl", false),
      option("backup", "backup", isBefore(version, "0.58.0")),
      mountOptions,
      option("quota", "quota", false),
      option("read_only", "ro", false),
      option("replicate", "replicate", true),
      option("shared", "shared", false),
    ],
    effects: {
      ...Object.fromEntries(gaps.split(" ").map((gap) => [gap, isOld ? "restart" : "replace"])),
      option: "restart",
      ...unseen,
    },
  };
}

export function bpgContainerForms(version: Version, stored: JsonObject, live: GuestDisks): DiskForms {
  // A refresh neither starts the list of a clone's mount points nor empties that of any other container.
  const hasMounts = [...live.slots.values()].some(({ slot, drive }) => drive && familyOf(slot) === "mp");
  const isClone = hasBlock(stored, "clone");
  const unseen: DiskForm["effects"] = {
    ...(isClone && !hasBlock(stored, "mount_point") && { undeclared: "unnoticed" }),
    ...(!isClone && !hasMounts && { missing: "unnoticed" }),
  };
  return {
    blocks: ["disk", "mount_point"],
    of: (slot) => containerForm(slot, version, unseen),
    readOnly: readOnly(version),
  };
}
