import { familyOf, storageOf } from "../../pve/drives.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { listed } from "../../support/text.ts";
import { looksSecret } from "../../terraform/secrets.ts";
import type { Json } from "../../terraform/state.ts";
import { caveat, type Element, elementsAt, hasBlock, sameEffect, sizeIn, textIn } from "../attributes.ts";
import { AS_NOTED, computed, mountPath, rootStorage, sizeInGib, sizeWithUnit, storage } from "../disk-fields.ts";
import { block, derived, device, devices, flag, integer, isEmpty, list, local, number, text } from "../fields.ts";
import { isStarted, node, POWER, pool, vmid } from "../guest-fields.ts";
import type { Caveat, DeclaredDisk, Disks, Field, ImportContext, Table, WritableType } from "../schema.ts";
import { isGapless, type Settings } from "../settings.ts";
import { fromPve } from "../table.ts";
import { CREATE_ONLY, MAC, REPLACE, RESTART, TAGS, TEXT } from "../values.ts";
import { isBefore } from "../version.ts";
import {
  addresses,
  askingStoredNode,
  cloneFields,
  common,
  deadlineMs,
  description,
  dns,
  fileAtCreation,
  LONGEST_CONTAINER_MS,
  OLDEST,
  onlyDisk,
  readOnly,
  startup,
  VANISHING,
} from "./guest.ts";
import { needsPoolMembership } from "./importing.ts";
import { containerUpdates } from "./updates.ts";

/** From here on the root disk grows in place, and any change of a mount point's volume replaces the container. */
const NEW_DISKS_SINCE = "0.93.0";

const volumeId = computed(({ drive }) => drive.volume, { since: NEW_DISKS_SINCE });
const ROOT_OPTION = { since: "0.82.0" };
const REPLACES_IF_NEW = { ...REPLACE, before: { [NEW_DISKS_SINCE]: RESTART } };
const template = flag("template", { default: false, ...REPLACE });

/** Blocks have no numbers of their own, so the provider closes a gap when it next writes them. */
function numbered(family: string): (source: ImportContext) => string[] {
  return ({ config, omitted }) => {
    const keys = config.numbered(family);
    if (!isGapless(keys)) omitted.push(`the numbering of ${keys.join(", ")}`);
    // Always `veth`.
    if (family === "net") for (const key of keys) config.options(key).skip("type");
    return keys;
  };
}

/** The provider reads a block for each of these, although it writes one to each card in turn. */
function cardsWithAddresses({ config }: Pick<ImportContext, "config">): string[] {
  return config
    .numbered("net")
    .filter((key) => ["ip", "gw", "ip6", "gw6"].some((name) => config.options(key).has(name)));
}

/** No blocks suit both directions: an empty one for such a card is not read back, and so is a change in every plan. */
function shiftedAddresses(config: Settings): Caveat | undefined {
  const [cards, addressed] = [config.numbered("net"), cardsWithAddresses({ config })];
  const earlier = cards.slice(0, cards.findLastIndex((key) => addressed.includes(key)) + 1);
  const bare = earlier.filter((key) => !addressed.includes(key));
  if (bare.length === 0) return undefined;
  const names = listed(bare, bare.length);
  return caveat(
    `there is no address on ${names}, so bpg's first change of any card or address moves the later addresses to the wrong cards; no plan shows this`,
    `Before you change its block, add ip=manual to ${names} in PVE, and run ${mention(tfpx("sync"))}.`,
  );
}

/** The provider takes all of the variables or none, and none is written if one may be a password. */
function environmentOf({ config, ignored, path }: ImportContext): Record<string, string> | undefined {
  const pairs = config.peek("env")?.split("\0").filter(Boolean) ?? [];
  const variables = pairs.map((pair) => [pair.replace(/=.*/s, ""), pair.replace(/^.*?=/s, "")] as const);
  if (variables.some(([name]) => looksSecret(name))) {
    ignored.push(path);
    return undefined;
  }
  config.skip("env");
  return Object.fromEntries(variables);
}

function poolOf({ guest, version, writesStateDirectly }: ImportContext): string | undefined {
  return !writesStateDirectly && needsPoolMembership(guest, version) ? undefined : guest.pool;
}

/** A word of a line such as `u 0 100000 65536`. */
function mapped(index: number, parse: (word: string) => string | number = Number): Field {
  return derived(({ key }) => parse(key.trim().split(/\s+/)[index] ?? ""), { isSpelled: true });
}

/** Not `STORAGE` alone, nor `STORAGE:GIB`. */
function namesVolume(source: Json | undefined): boolean {
  return /:(?![\d.]+$)/.test(String(source));
}

function isSameSource(one: Json, other: Json): boolean {
  const isWhole = namesVolume(one) && namesVolume(other);
  return isWhole ? one === other : String(one).split(":")[0] === String(other).split(":")[0];
}

const fields: Table = {
  node_name: { ...node, ...REPLACE },
  vm_id: vmid,
  description: description("\n"),
  tags: list("tags", { type: TAGS, isComputed: true }),
  pool_id: { ...pool, read: poolOf, ...CREATE_ONLY, isUnreadIfUnset: true },
  template,
  started: derived((source) => (fromPve(template, source.config) ? undefined : isStarted(source)), {
    ...POWER,
    default: true,
    isSetOnClones: true,
  }),
  start_on_boot: flag("onboot", { default: true, absent: false, isSetOnClones: true }),
  protection: flag("protection", { default: false, since: "0.64.0", isSetOnClones: true }),
  unprivileged: flag("unprivileged", { default: false, ...REPLACE }),
  hook_script_file_id: text("hookscript"),
  environment_variables: derived(environmentOf, { since: "0.89.0", ...RESTART }),
  operating_system: block(
    {
      // PVE does not record the template.
      template_file_id: derived(() => "", { isSpelled: true, ...fileAtCreation }),
      type: text("ostype", { default: "unmanaged", isBlankIfAbsent: true, ...RESTART }),
    },
    // An import reads this block unless the type is the default.
    { ...REPLACE, isWritten: ({ config }) => config.peek("ostype") !== "unmanaged" },
  ),
  cpu: block(
    {
      architecture: text("arch", { default: "amd64" }),
      cores: integer("cores", { default: 1 }),
      limit: number("cpulimit", { since: "0.101.0" }),
      units: integer("cpuunits", { isComputed: true, rejectsZero: true }),
    },
    { before: { "0.77.0": RESTART } },
  ),
  memory: block(
    { dedicated: integer("memory", { default: 512, isBlankIfAbsent: true }), swap: integer("swap") },
    { ...RESTART, isWritten: ({ config }, body) => !isEmpty(body) || !config.has("memory") },
  ),
  disk: device(
    "rootfs",
    {
      datastore_id: rootStorage({ default: "local", ...REPLACE }),
      size: sizeInGib({ default: 4, absent: 0, before: { [NEW_DISKS_SINCE]: REPLACE } }),
      path_in_datastore: volumeId,
      acl: flag("acl", ROOT_OPTION),
      quota: flag("quota", ROOT_OPTION),
      replicate: flag("replicate", ROOT_OPTION),
      mount_options: list("mountoptions", { ...ROOT_OPTION, ...RESTART, isUnreadIfUnset: true }),
    },
    { holdsDisks: true },
  ),
  mount_point: devices(
    numbered("mp"),
    {
      // The block names a storage or a volume, and state the volume.
      volume: storage({
        type: { ...TEXT, agrees: isSameSource },
        fromDrive: ({ drive }) => drive.volume,
        spell: ({ drive }, given) => (namesVolume(given) ? drive.volume : (storageOf(drive.volume) ?? "")),
        ...REPLACES_IF_NEW,
      }),
      size: sizeWithUnit({ ...AS_NOTED, ...REPLACES_IF_NEW }),
      path: mountPath,
      path_in_datastore: volumeId,
      acl: flag("acl"),
      backup: flag("backup", { before: { "0.58.0": { default: true } } }),
      quota: flag("quota"),
      read_only: flag("ro"),
      replicate: flag("replicate", { default: true }),
      shared: flag("shared"),
      mount_options: list("mountoptions"),
    },
    { holdsDisks: true, ...RESTART },
  ),
  network_interface: devices(
    numbered("net"),
    {
      name: text("name"),
      bridge: text("bridge", { default: "vmbr0", absent: "", isSpelled: true }),
      mac_address: text("hwaddr", { type: MAC, isComputed: true }),
      vlan_id: integer("tag"),
      firewall: flag("firewall"),
      host_managed: flag("host-managed", { since: "0.104.0" }),
      mtu: integer("mtu"),
      rate_limit: number("rate"),
    },
    { family: "net", namedBy: "name", switchedBy: "enabled", ...RESTART },
  ),
  initialization: block(
    {
      hostname: text("hostname"),
      entrypoint: text("entrypoint", { since: "0.98.0", rejectsZero: true }),
      dns,
      ip_config: devices(cardsWithAddresses, addresses, { family: "net", follows: "network_interface", ...VANISHING }),
      user_account: block({ keys: local(), password: local() }, CREATE_ONLY),
    },
    { ...RESTART, isWritten: () => true },
  ),
  features: block({
    nesting: flag("features.nesting"),
    keyctl: flag("features.keyctl"),
    fuse: flag("features.fuse"),
    mknod: flag("features.mknod", { since: "0.106.0" }),
    mount: list("features.mount"),
  }),
  device_passthrough: devices(
    numbered("dev"),
    {
      path: text("path"),
      uid: integer("uid"),
      gid: integer("gid"),
      mode: text("mode", { default: "0660" }),
      deny_write: flag("deny-write"),
    },
    { family: "dev", namedBy: "path", since: "0.70.0", ...RESTART },
  ),
  idmap: devices(
    ({ config }) => config.text("lxc.idmap")?.split("\n").filter(Boolean) ?? [],
    { type: mapped(0, (kind) => `${kind}id`), container_id: mapped(1), host_id: mapped(2), size: mapped(3) },
    { since: "0.97.0", ...RESTART },
  ),
  console: block(
    {
      enabled: flag("console", { default: true }),
      type: text("cmode", { default: "tty" }),
      tty_count: integer("tty", { default: 2 }),
    },
    // An import reads this block unless `console: 1` is written out, and taking it away restarts the container.
    { ...RESTART, isWritten: ({ config }, body) => !isEmpty(body) || !config.has("console") },
  ),
  startup: { ...startup, isSetOnClones: true },
  clone: block({ ...cloneFields, full: local(true) }, CREATE_ONLY),
  wait_for_ip: block({ ipv4: local(false), ipv6: local(false) }, { since: "0.88.0" }),
  timeout_clone: local(1800),
  timeout_create: local(1800),
  timeout_delete: local(60),
  timeout_start: local(300),
  timeout_update: local(1800),
};

function mountPoint({ path, values }: Element, index: number): DeclaredDisk {
  // A storage, a volume on it, or a path on the host.
  const source = textIn(values.volume);
  const isHost = !!source?.startsWith("/");
  return {
    slot: `mp${index}`,
    kind: isHost ? "other" : "volume",
    path,
    values,
    storage: source && !isHost ? (storageOf(source) ?? source) : undefined,
    bytes: sizeIn(values.size),
    volume: [source, textIn(values.path_in_datastore)].find((each) => each && !isHost && namesVolume(each)),
    mountPath: textIn(values.path),
  };
}

const disks: Disks = {
  read: (attributes) => [
    ...onlyDisk(attributes, "disk", "rootfs"),
    ...elementsAt(attributes, ["mount_point"]).map(mountPoint),
  ],
  schemaOf(slot, { version, stored, live }): ReturnType<Disks["schemaOf"]> {
    const isOld = isBefore(version, NEW_DISKS_SINCE);
    if (slot === "rootfs") {
      const sizes = { smaller: "fail", larger: "grow", stale: "fail" } as const;
      const effects = isOld ? sameEffect("replace", "smaller", "larger", "stale") : sizes;
      return {
        blocks: ["disk"],
        effects: { ...effects, placement: "replace", option: "update" },
        restarts: (_, field) => field?.key === "mountoptions",
      };
    }
    const hasMounts = [...live.slots.values()].some((each) => each.drive && familyOf(each.slot) === "mp");
    const [isClone, effect] = [hasBlock(stored, "clone"), isOld ? "restart" : "replace"] as const;
    return {
      blocks: ["mount_point"],
      isSorted: true,
      hasTextSize: true,
      effects: {
        ...sameEffect(effect, "dropped", "appended", "inserted", "leftover"),
        ...sameEffect(effect, "smaller", "larger", "placement", "stale"),
        option: "restart",
        // A refresh neither starts the list of a clone's mount points nor empties that of any other container.
        undeclared: isClone && !hasBlock(stored, "mount_point") ? "unnoticed" : effect,
        unrecorded: isClone && !hasBlock(stored, "mount_point") ? effect : "nothing",
        missing: !isClone && !hasMounts ? "unnoticed" : effect,
      },
    };
  },
  readOnly,
};

export const container: WritableType = {
  ...common,
  names: ["proxmox_virtual_environment_container"],
  kind: "lxc",
  fields,
  leftOut: "id ipv4 ipv6 initialization.dns.server network_interface.enabled",
  disks,
  updates: containerUpdates,
  nameArgument: "initialization[0].hostname",
  templateArgument: "template",
  storageArguments: /^clone\.datastore_id$/,
  forecast: (situation) => askingStoredNode(situation, "replace"),
  deadlineMs: (planned) => deadlineMs(planned, LONGEST_CONTAINER_MS),
  oldest: OLDEST,
  surprises: shiftedAddresses,
  prepare({ guest, version, writesStateDirectly, ignored }): void {
    // An import never reads the pool, and setting it replaces the container.
    if (guest.pool && !writesStateDirectly && !needsPoolMembership(guest, version)) ignored.push("pool_id");
  },
};
