import { type Drive, familyOf, numberOf } from "../../pve/drives.ts";
import type { JsonObject } from "../../terraform/state.ts";
import { caveat, elementsAt, hasBlock, isSet, textIn } from "../attributes.ts";
import { AS_NOTED, computed, label, mountPath, nameOf, rootStorage, sizeWithUnit, storage } from "../disk-fields.ts";
import { block, derived, device, devices, flag, integer, local, sameNamed, text } from "../fields.ts";
import { isStarted, node, POWER, pool, vmid } from "../guest-fields.ts";
import type { Block, Disks, Field, GuestSchema, Table, WritableType } from "../schema.ts";
import { CREATE_ONLY, FLAG, LINES, MAC, OPTIONS, TAGS, TEXT, WORDS } from "../values.ts";
import { isBefore } from "../version.ts";
import { common, declaredDisk, disksBySlot, EFFECTS, haFields, onlyDisk, readOnly, tags, uses } from "./guest.ts";
import { lxcGuestUpdates, lxcUpdates } from "./updates.ts";

/** From here on `clone` is a name, and the node is no longer a reason to replace the container. */
const REWRITTEN_IN = "3.0.1-rc7";

const atCreation = (): Field => local(undefined, CREATE_ONLY);

const mount: Table = {
  key: label(({ slot }) => String(numberOf(slot))),
  slot: label(({ slot }) => numberOf(slot)),
  storage: storage(),
  mp: mountPath,
  // Without the volume in an imported block, an update would put a blank one in its place.
  volume: storage({ part: "volume", fromDrive: ({ drive }) => drive.volume }),
  size: sizeWithUnit(AS_NOTED),
  ...sameNamed(flag, "acl backup quota replicate shared"),
  file: computed(({ drive }) => nameOf(drive.volume)),
};

const card: Table = {
  ...sameNamed(text, "name bridge hwaddr ip gw ip6 gw6 trunks"),
  hwaddr: text("hwaddr", { type: MAC, isComputed: true }),
  trunks: text("trunks", { isComputed: true }),
  tag: integer("tag", { isComputed: true }),
  firewall: flag("firewall"),
  mtu: integer("mtu"),
  rate: integer("rate"),
  // Always `veth`.
  type: derived(({ settings }) => void settings.skip("type")),
};

/** An option that has no attribute of the same name. One of them fails the provider's read of all the devices. */
function unknownOption(table: Table, drives: readonly Drive[]): string | undefined {
  return drives.flatMap(({ options }) => Object.keys(options)).find((name) => !Object.hasOwn(table, name));
}

/** The devices that the provider can read. It looks only at the numbers below their count. */
function readable(family: string, table: Table, more?: Partial<Block>): Block {
  const keys: Block["keys"] = ({ config }) => {
    const all = config.numbered(family);
    return unknownOption(
      table,
      all.map((key) => config.drive(key)),
    )
      ? []
      : all.filter((key) => numberOf(key) < all.length);
  };
  return devices(keys, table, { family, isUnreadIfUnset: true, ...more });
}

const fields: Table = {
  hostname: text("hostname"),
  target_node: { ...node, before: { [REWRITTEN_IN]: { change: "replace" } } },
  vmid,
  description: text("description", { type: LINES }),
  tags,
  pool,
  start: derived(isStarted, { ...POWER, default: false, isUnreadIfUnset: true }),
  onboot: flag("onboot", { default: false }),
  template: flag("template"),
  protection: flag("protection", { default: false }),
  unprivileged: flag("unprivileged", { default: false }),
  console: flag("console", { default: true }),
  startup: text("startup", { type: OPTIONS }),
  ...haFields,
  ostype: text("ostype", { isComputed: true }),
  arch: text("arch", { default: "amd64", absent: "" }),
  // Version 2 reads no limit as 0, which a block cannot say.
  cores: integer("cores", { before: { "3.0.0": { isBlankIfAbsent: true } } }),
  cpulimit: integer("cpulimit", { default: 0 }),
  cpuunits: integer("cpuunits", { default: 1024 }),
  memory: integer("memory", { default: 512 }),
  swap: integer("swap", { default: 0, absent: 512 }),
  cmode: text("cmode", { default: "tty", absent: "" }),
  tty: integer("tty", { default: 2 }),
  searchdomain: text("searchdomain"),
  nameserver: text("nameserver", { type: WORDS }),
  hookscript: text("hookscript"),
  rootfs: device(
    "rootfs",
    {
      storage: rootStorage({ ...CREATE_ONLY, isNeverRead: true }),
      size: sizeWithUnit({ ...AS_NOTED, absent: "0G" }),
      volume: computed(({ drive }) => drive.volume),
      ...sameNamed((key) => flag(key, { isKeptIfAbsent: true }), "acl quota replicate ro shared"),
    },
    { holdsDisks: true },
  ),
  mountpoint: readable("mp", mount, { holdsDisks: true }),
  network: readable("net", card, { namedBy: "name" }),
  features: block(
    {
      ...sameNamed((name) => flag(`features.${name}`, { default: false }), "nesting keyctl fuse mknod"),
      mount: text("features.mount", { default: "" }),
    },
    { isUnreadIfUnset: true },
  ),
  ...sameNamed(atCreation, "ostemplate clone clone_storage password ssh_public_keys"),
};

const disks: Disks = {
  read: (attributes) => [
    ...onlyDisk(attributes, "rootfs", "rootfs"),
    ...elementsAt(attributes, ["mountpoint"]).map((each, index) =>
      declaredDisk(each, `mp${textIn(each.values.slot) ?? index}`),
    ),
  ],
  schemaOf(slot, { configured, stored, live }): ReturnType<Disks["schemaOf"]> {
    const sizes = { smaller: "recur", larger: "grow", stale: "recur", option: "update" } as const;
    if (slot === "rootfs")
      return { blocks: ["rootfs"], hasTextSize: true, effects: { ...sizes, placement: "replace" } };
    const mounts = [...live.slots.values()].flatMap((each) => (familyOf(each.slot) === "mp" && each.drive) || []);
    const option = unknownOption(mount, mounts);
    const own = disks.read(configured).find((each) => each.slot === slot);
    return {
      blocks: ["mountpoint"],
      isSorted: true,
      hasTextSize: true,
      effects: {
        ...EFFECTS,
        ...sizes,
        // Its request to move a volume lacks a parameter, and it overlooks the error.
        placement: "recur",
        unrecorded: "swap",
        undeclared: hasBlock(stored, "mountpoint") ? "detach" : "unnoticed",
      },
      // It never sends `backup=1`.
      fieldEffects: { volume: "detach", ...(isSet(own?.values.backup) && { backup: "recur" }) },
      keepsVolumeByPosition: true,
      readOnly: option
        ? caveat(
            `a mount point has the option ${option}, so every plan fails once state has a mountpoint block`,
            "Remove that option in PVE, or keep the mount points out of the configuration.",
          )
        : undefined,
    };
  },
  hazards: (slot) => (familyOf(slot) === "mp" ? { detaches: "if-read", reallocatesIfNew: true } : {}),
  readOnly,
};

export const lxc: WritableType = {
  ...common,
  names: ["proxmox_lxc"],
  kind: "lxc",
  fields,
  leftOut: "id current_node unused lock network.id timeouts bwlimit force full ignore_unpack_errors restore unique",
  disks,
  updates: lxcUpdates,
  nodeArguments: ["target_node"],
  nameArgument: "hostname",
  templateArgument: "template",
  haArgument: "hastate",
  storageArguments: /^clone_storage$/,
  clone: (version) =>
    isBefore(version, REWRITTEN_IN) ? { vmid: "clone", looksOn: "own-node" } : { name: "clone", looksOn: "cluster" },
  forecast: ({ version, live, accepts }) =>
    accepts(live) ? "nothing" : isBefore(version, REWRITTEN_IN) ? "replace" : "stuck",
  oldest: "2.9.14",
};

/** One word in a mount point's `mountoptions`. */
function mountOption(word: string): Field {
  return flag("mountoptions", { type: { ...FLAG, parse: (words) => words.split(";").includes(word) } });
}

const volume: Table = {
  storage: storage(),
  size: sizeWithUnit(),
  acl: text("acl", { default: "default", type: { ...TEXT, parse: (value) => String(FLAG.parse(value)) } }),
  quota: flag("quota"),
};

const rootOptions: Table = {
  discard: mountOption("discard"),
  lazy_time: mountOption("lazytime"),
  no_atime: mountOption("noatime"),
  no_suid: mountOption("nosuid"),
};

const rootMount: Table = { ...volume, replicate: flag("replicate", { absent: true }), options: block(rootOptions) };

function rootMountSchema(configured: JsonObject): ReturnType<Disks["schemaOf"]> {
  // Without an `options` block it reads the options, and sends none.
  const unsent = elementsAt(configured, ["root_mount", "options"]).length > 0 ? [] : Object.keys(rootOptions);
  return {
    blocks: ["root_mount"],
    effects: { smaller: "recur", larger: "grow", placement: "move", option: "restart" },
    fieldEffects: Object.fromEntries(unsent.map((name) => [`options[0].${name}`, "recur"])),
  };
}

const dataMount: Table = {
  ...volume,
  guest_path: mountPath,
  backup: flag("backup", { default: true, absent: false }),
  read_only: flag("ro"),
  replicate: flag("replicate", { default: true }),
  option_discard: mountOption("discard"),
  option_lazy_time: mountOption("lazytime"),
  option_no_atime: mountOption("noatime"),
  option_no_device: mountOption("nodev"),
  option_no_exec: mountOption("noexec"),
  option_no_suid: mountOption("nosuid"),
};

const slotBlock = block({ data: block(dataMount) });

/** tfpx follows its node, and writes no blocks for it. */
export const lxcGuest: GuestSchema = {
  ...common,
  names: ["proxmox_lxc_guest"],
  kind: "lxc",
  fields: {
    name: text("hostname"),
    target_node: node,
    target_nodes: local(),
    guest_id: vmid,
    description: text("description"),
    tags: { ...tags, type: TAGS },
    pool,
    memory: integer("memory"),
    swap: integer("swap"),
    root_mount: block(rootMount, { holdsDisks: true }),
    mount: block({ ...dataMount, slot: local(), type: local() }, { holdsDisks: true }),
    mounts: block(Object.fromEntries(Array.from({ length: 256 }, (_, index) => [`mp${index}`, slotBlock])), {
      holdsDisks: true,
    }),
    clone: block(
      { id: local(), name: local(), linked: local(), storage: local(undefined, { since: "3.0.2-rc08" }) },
      CREATE_ONLY,
    ),
    template: block({ file: local(), storage: local() }, CREATE_ONLY),
    ...sameNamed(atCreation, "password ssh_public_keys"),
    automatic_reboot: local(true),
    automatic_reboot_severity: local("error"),
  },
  leftOut: `id os cpu_architecture reboot_required timeouts power_state privileged unprivileged start_at_node_boot cpu dns
    features network networks startup_shutdown mount.host_path mounts.mp0.bind`,
  disks: {
    read: (attributes) => [
      ...onlyDisk(attributes, "root_mount", "rootfs"),
      ...elementsAt(attributes, ["mount"]).map((each) =>
        declaredDisk(each, textIn(each.values.slot) ?? "", each.values.type !== "bind"),
      ),
      ...elementsAt(attributes, ["mounts"]).flatMap((mounts) => disksBySlot(mounts, "data")),
    ],
    schemaOf: (slot, resource) =>
      slot === "rootfs"
        ? rootMountSchema(resource.configured)
        : { blocks: uses(resource, "mount", "mounts") ? ["mount"] : ["mounts", slot, "data"], effects: EFFECTS },
    hazards: (slot) => (familyOf(slot) === "mp" ? { detaches: "always", swapsIfLarger: true } : {}),
    readOnly: () =>
      caveat("tfpx changes no disks of a proxmox_lxc_guest resource", "Edit its blocks by hand, and read the plan."),
  },
  updates: lxcGuestUpdates,
  nodeList: "target_nodes",
  nodeOutputs: ["id"],
  vmidArgument: "guest_id",
  nameArgument: "name",
  storageArguments: /^clone\.storage$/,
  clone: () => ({ vmid: "clone[0].id", name: "clone[0].name", looksOn: "cluster" }),
  forecast: ({ live, accepts }) => (accepts(live) ? "nothing" : "stuck"),
};
