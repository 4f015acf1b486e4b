// The two VM types on the plugin framework. tfpx follows their nodes, and writes no blocks for them.

import { isObject } from "../../terraform/state.ts";
import { caveat, sameEffect, sizeIn, textIn } from "../attributes.ts";
import { format, sizeInGib, storage } from "../disk-fields.ts";
import { block, flag, list, local, text } from "../fields.ts";
import { node, vmid } from "../guest-fields.ts";
import type { DeclaredDisk, Disks, GuestSchema, Table } from "../schema.ts";
import { CREATE_ONLY, REPLACE, TAGS } from "../values.ts";
import { askingStoredNode, bothNames, common } from "./guest.ts";
import { frameworkUpdates } from "./updates.ts";

const disks: Disks = {
  read: ({ disk }) =>
    Object.entries(isObject(disk) ? disk : {}).flatMap(([slot, values]): DeclaredDisk[] => {
      if (!isObject(values)) return [];
      const volume = textIn(values.file);
      const kind = values.media === "cdrom" || volume?.startsWith("/") ? "other" : "volume";
      const place = { storage: textIn(values.datastore_id), bytes: sizeIn(values.size_gb), volume };
      return [{ slot, kind, path: ["disk", slot], values, ...place }];
    }),
  // It reads and changes only the slots and the attributes that its map has.
  schemaOf: (slot, { configured, stored }) =>
    [configured, stored].some(({ disk }) => isObject(disk) && slot in disk)
      ? {
          blocks: ["disk"],
          effects: {
            ...sameEffect("update", "dropped", "unrecorded", "option"),
            ...sameEffect("fail", "smaller", "placement"),
            appended: "attach",
            missing: "unnoticed",
            larger: "grow",
          },
          // The provider crashes on `import_from`.
          fieldEffects: { file: "swap", format: "update", import_from: "fail" },
        }
      : undefined,
  readOnly: () =>
    caveat("tfpx changes no disks of a cloned_vm resource", "Edit its `disk` map by hand, and read the plan."),
};

/** It reads only what its map sets, and only where the drive has that option. */
const IF_SET = { isComputed: true, isKeptIfAbsent: true };

const disk: Table = {
  datastore_id: storage(),
  size_gb: sizeInGib(),
  file: storage({ part: "volume", fromDrive: ({ drive }) => drive.volume }),
  format: format(),
  import_from: local(undefined, { role: "source" }),
  media: local(),
  aio: text("aio", { ...IF_SET, absent: "io_uring" }),
  backup: flag("backup", { ...IF_SET, absent: true }),
  cache: text("cache", { ...IF_SET, absent: "none" }),
  discard: text("discard", { ...IF_SET, absent: "ignore" }),
  iothread: flag("iothread", IF_SET),
  replicate: flag("replicate", { ...IF_SET, absent: true }),
  serial: text("serial", IF_SET),
  ssd: flag("ssd", IF_SET),
};

const fields = {
  id: vmid,
  node_name: node,
  name: text("name"),
  description: text("description"),
  tags: list("tags", { type: TAGS }),
};
const LEFT_OUT = "cdrom cpu rng vga timeouts stop_on_destroy purge_on_destroy delete_unreferenced_disks_on_destroy";

const framework = {
  ...common,
  kind: "qemu",
  updates: frameworkUpdates,
  vmidArgument: "id",
  nameArgument: "name",
  identity: (guest) => ({ id: guest.vmid, node_name: guest.node }),
} satisfies Partial<GuestSchema>;

export const clonedVm: GuestSchema = {
  ...framework,
  names: bothNames("cloned_vm"),
  fields: {
    ...fields,
    node_name: { ...node, ...REPLACE },
    clone: block({ source_vm_id: local(), source_node_name: local(), target_datastore: local() }, CREATE_ONLY),
    disk: block(disk, { holdsDisks: true }),
  },
  leftOut: `${LEFT_OUT} started memory network delete clone.bandwidth_limit clone.full clone.pool_id clone.retries
    clone.snapshot_name clone.target_format`,
  disks,
  storageArguments: /^clone\.target_datastore$/,
  clone: () => ({ vmid: "clone.source_vm_id", node: "clone.source_node_name", looksOn: "own-node" }),
  forecast: (situation) => askingStoredNode(situation, "replace"),
};

export const vm2: GuestSchema = {
  ...framework,
  names: ["proxmox_virtual_environment_vm2", "proxmox_vm"],
  fields: {
    ...fields,
    template: local(),
    clone: block({ id: local(), retries: local() }, CREATE_ONLY),
  },
  leftOut: LEFT_OUT,
  templateArgument: "template",
  clone: () => ({ vmid: "clone.id", looksOn: "own-node" }),
  // Its update neither migrates nor replaces, and then fails to read the VM back.
  forecast: (situation) => askingStoredNode(situation, "fail-to-move"),
};
