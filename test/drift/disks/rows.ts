// The cases that are run with the real providers, one guest each. The same table drives their replay.
import { containerResource, vmResource } from "../../providers-live/support/examples.ts";
import { BPG, BPG_OLD, TELMATE, TELMATE_2, TELMATE_RC6 } from "../../providers-live/support/providers.ts";

const PATCH = ["disk", "patch"];
const PUSH = ["disk", "push", "--yes"];

const block = (name, values) =>
  `${name} {\n${Object.entries(values)
    .map(([key, value]) => `    ${key} = ${JSON.stringify(value)}\n`)
    .join("")}  }`;

const last = (text, extra) => text.replace(/\}\n$/, `  ${extra}\n}\n`);
const without = (text, extra) => text.replace(`  ${extra}\n`, "");
const resized = (text, size) => text.replace(/(size += "?)8/, `$1${size}`);

const guiAdd = ({ gui }, vmid) => gui.set(vmid, { scsi1: "ceph:10,iothread=1,discard=on" });
const guiGrow = ({ gui }, vmid) => gui.resize(vmid, "scsi0", "20G");
const guiRemove = ({ gui }, vmid) => gui.remove(vmid, "scsi1");
const guiMove = ({ gui }, vmid) => gui.moveDisk(vmid, "scsi0", "local-lvm");
const growUnseen = (cluster, vmid) => cluster.growVolume(vmid, "scsi0", "100G");

async function staleWhilePending(cluster, vmid) {
  await cluster.gui.set(vmid, { scsi0: cluster.guest(vmid).config.scsi0.replace(/,cache=\w+|$/, ",cache=writeback") });
  await cluster.gui.resize(vmid, "scsi0", "100G");
}

/**
 * `create` gives the resource. `applied` edits it for a second apply, `gui` then changes the cluster, `edit` the
 * resource, and `argv` is the one command that has to leave the plan empty.
 */
function vmRows(create, add, extra) {
  const two = (options) => add(create(options));
  const withCache = (text) => resized(text, 100).replace(/( +)size .*\n/, '$&$1cache = "writeback"\n');
  return {
    block_added: { create, edit: add, argv: PUSH },
    block_grown: { create, edit: (text) => resized(text, 12), argv: PUSH },
    block_removed: { create: two, edit: (_, options) => create(options), argv: PUSH },
    gui_add: { create, gui: guiAdd, argv: PATCH },
    gui_grow: { create, gui: guiGrow, argv: PATCH },
    gui_grow_by_mib: { create, gui: ({ gui }, vmid) => gui.resize(vmid, "scsi0", "+2252M"), argv: PATCH },
    gui_move: { create, gui: guiMove, argv: PATCH },
    gui_remove: { create: two, gui: guiRemove, argv: PATCH },
    stale_old_size: { create, gui: growUnseen, argv: PUSH },
    stale_real_size: { create, gui: growUnseen, edit: (text) => resized(text, 100), argv: PUSH },
    stale_pending: { create, gui: staleWhilePending, edit: withCache, argv: PUSH },
    ...extra(two),
  };
}

function bpgVmRows(provider) {
  const create = (options) => vmResource(provider, options);
  const disk = (slot, more) =>
    block("disk", { interface: slot, datastore_id: "ceph", file_format: "raw", size: 10, ...more });
  const firmware = { efidisk0: "ceph:1,efitype=4m,pre-enrolled-keys=1", tpmstate0: "ceph:1,version=v2.0" };
  async function addFirmware({ gui }, vmid) {
    await gui.set(vmid, firmware);
    await gui.restart(vmid);
  }
  const firmwareBlocks = [
    block("efi_disk", { datastore_id: "ceph", type: "4m", pre_enrolled_keys: true }),
    block("tpm_state", { datastore_id: "ceph" }),
  ];
  return vmRows(
    create,
    (text) => last(text, disk("scsi1")),
    (two) => ({
      block_inserted: { create, edit: (text) => text.replace("  disk {", `  ${disk("scsi1")}\n$&`), argv: PUSH },
      gui_add_then_block: {
        create,
        gui: guiAdd,
        edit: (text) => last(text, disk("scsi1", { iothread: true, discard: "on" })),
        argv: [...PATCH, "--state-only"],
      },
      gui_add_limited: {
        create,
        gui: ({ gui }, vmid) => gui.set(vmid, { virtio1: "nas:3,format=qcow2,mbps_rd=50,backup=0" }),
        argv: PATCH,
      },
      gui_remove_refreshed: { create: two, gui: guiRemove, isRefreshed: true, argv: PATCH },
      gui_grow_refreshed: { create, gui: guiGrow, isRefreshed: true, argv: PATCH },
      firmware: { create, gui: addFirmware, argv: PATCH },
      firmware_then_block: { create, gui: addFirmware, edit: (text) => firmwareBlocks.reduce(last, text), argv: PATCH },
      grown_with_discard: { create, edit: (text) => resized(text, '12\n    discard = "on"'), argv: PUSH },
      ...(provider === BPG_OLD && {
        stale_by_apply: { create, applied: (text) => resized(text, '100\n    discard = "on"'), argv: PUSH },
      }),
    }),
  );
}

function containerRows(provider, mount) {
  const create = (options) => containerResource(provider, options);
  const mounted = (options) => last(create(options), mount(0, "/data"));
  const add =
    (slot) =>
    ({ gui }, vmid) =>
      gui.set(vmid, { [slot]: "ceph:3,mp=/more,backup=1" });
  async function remove({ gui }, vmid) {
    await gui.detach(vmid, "mp0");
    await gui.restart(vmid);
  }
  const clone = (options) =>
    create(options).replace(/ {2}operating_system \{[^}]*\}/, `  ${block("clone", { vm_id: 9001 })}`);
  return {
    mount_gui_grow: { create: mounted, gui: ({ gui }, vmid) => gui.resize(vmid, "mp0", "6G"), argv: PATCH },
    mount_block_grown: { create: mounted, edit: (text) => text.replace('"2G"', '"6G"'), argv: PUSH },
    mount_gui_add: { create: mounted, gui: add("mp1"), argv: PATCH },
    mount_gui_add_first: { create, gui: add("mp0"), argv: PATCH },
    mount_block_added: { create: mounted, edit: (text) => last(text, mount(1, "/more")), argv: PUSH },
    mount_gui_remove: { create: mounted, gui: remove, argv: PATCH },
    mount_block_removed: { create: mounted, edit: (text) => without(text, mount(0, "/data")), argv: PUSH },
    rootfs_gui_grow: { create, gui: ({ gui }, vmid) => gui.resize(vmid, "rootfs", "12G"), argv: PATCH },
    ...(provider.name === "bpg" && { mount_gui_add_to_clone: { create: clone, gui: add("mp0"), argv: PATCH } }),
  };
}

const bpgMount = (_slot, path) => block("mount_point", { volume: "ceph", size: "2G", path });
const telmateMount = (slot, mp) => block("mountpoint", { key: `m${slot}`, slot, storage: "ceph", mp, size: "2G" });

function telmateNestedRows(provider) {
  const create = (options) => vmResource(provider, options);
  const second =
    '      scsi1 {\n        disk {\n          storage = "ceph"\n          size    = "10G"\n        }\n      }\n';
  const add = (text) => text.replace("      }\n    }\n", `      }\n${second}    }\n`);
  return vmRows(create, add, () => ({
    gui_add_on_new_bus: {
      create,
      gui: ({ gui }, vmid) => gui.set(vmid, { virtio2: "nas:3,format=qcow2,mbps_rd=50" }),
      argv: PATCH,
    },
  }));
}

function telmateListRows(provider) {
  const disk = (slot, size) => block("disk", { slot, type: "disk", storage: "ceph", size, format: "raw" });
  const create = (options) => vmResource(provider, options).replace(/disks \{.*?\n {2}\}/s, disk("scsi0", "8G"));
  const rows = vmRows(
    create,
    (text) => last(text, disk("scsi1", "10G")),
    () => ({
      gui_add_between: { create: (options) => last(create(options), disk("scsi2", "4G")), gui: guiAdd, argv: PATCH },
    }),
  );
  return Object.fromEntries(Object.entries(rows).map(([name, row]) => [`list_${name}`, row]));
}

function telmate2Rows() {
  const create = (options) => vmResource(TELMATE_2, options);
  return vmRows(
    create,
    (text) => last(text, block("disk", { type: "scsi", storage: "ceph", size: "10G" })),
    () => ({}),
  );
}

const ROWS = new Map([
  [BPG_OLD, { ...bpgVmRows(BPG_OLD), ...containerRows(BPG_OLD, bpgMount) }],
  [BPG, { ...bpgVmRows(BPG), ...containerRows(BPG, bpgMount) }],
  [TELMATE, { ...telmateNestedRows(TELMATE), ...telmateListRows(TELMATE), ...containerRows(TELMATE, telmateMount) }],
  [TELMATE_RC6, { ...telmateNestedRows(TELMATE_RC6), ...telmateListRows(TELMATE_RC6) }],
  [TELMATE_2, { ...telmate2Rows(), ...containerRows(TELMATE_2, telmateMount) }],
]);

export const PROVIDERS_WITH_ROWS = [...ROWS.keys()];

export function rowsOf(provider) {
  return Object.entries(ROWS.get(provider)).map(([label, row], index) => {
    const options = { label, name: JSON.stringify(label.replaceAll("_", "-")), vmid: 101 + index };
    const created = row.create(options);
    const applied = row.applied?.(created) ?? created;
    const address = `${/"(\w+)"/.exec(created)[1]}.${label}`;
    return {
      // This version reads the config in force, so its plan shows a pending change until the guest restarts.
      awaitsRestart: provider === TELMATE && label.endsWith("stale_pending"),
      ...row,
      ...options,
      address,
      file: `${label}.tf`,
      created,
      applied,
      edited: row.edit?.(applied, options) ?? applied,
    };
  });
}
