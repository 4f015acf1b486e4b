import type { Fields } from "../../hcl/block.ts";
import { numberOf, storageOf } from "../../pve/drives.ts";
import { caveat, elementsAt } from "../attributes.ts";
import { block, derived, device, devices, flag, integer, isEmpty, list, local, number, text } from "../fields.ts";
import { cardMac, cardModel, isStarted, node, POWER, pool, smbios, sshKeysOf, vmid } from "../guest-fields.ts";
import type { Forecast, ImportContext, Table, WritableType } from "../schema.ts";
import { isGapless, type Settings } from "../settings.ts";
import { fromPve } from "../table.ts";
import { CREATE_ONLY, LINES, listOf, OPTIONS, REPLACE, RESTART, TAGS, TEXT } from "../values.ts";
import { isBefore } from "../version.ts";
import {
  addresses,
  askingStoredNode,
  cloneFields,
  common,
  description,
  dns,
  fileAtCreation,
  OLDEST,
  startup,
  VANISHING,
} from "./guest.ts";
import { vmUpdates } from "./updates.ts";
import { diskFields, disks } from "./vm-disks.ts";

const MIGRATES_SINCE = "0.30.0";
const MOST_ADDRESSES = 8;
const BLANK = { isBlankIfAbsent: true };
const COMPUTED = { isComputed: true };
const ALWAYS_SET = { isSetOnClones: true };

/** An import reads `cpu` only if another field than these two differs from its default. */
function isCpuRead({ writesStateDirectly, omitted }: ImportContext, body: Fields): boolean {
  const names = Object.keys(body);
  if (writesStateDirectly || names.some((name) => name !== "numa" && name !== "affinity")) return names.length > 0;
  omitted.push(...names);
  return false;
}

/** The provider refuses a `numa` block without `cpu.numa`. */
function isNumaOn({ config, key, ignored, omitted }: ImportContext): boolean {
  if (config.peek("numa") === "1") return true;
  omitted.push(key);
  if (!ignored.includes("numa")) ignored.push("numa");
  return false;
}

/** Without any block the provider leaves the cards alone, which is the only way to keep a gap or another model. */
function cards({ config, ignored }: ImportContext): string[] {
  const keys = config.numbered("net");
  // The provider takes a gap for a change in every plan, and then announces new addresses too.
  if (!isGapless(keys)) ignored.push("network_device", "ipv4_addresses", "ipv6_addresses", "network_interface_names");
  const isKnown = (key: string): boolean => /^(virtio|e1000e?|rtl8139|vmxnet3)=/.test(config.peek(key) ?? "");
  return isGapless(keys) && keys.every(isKnown) ? keys : [];
}

function serialPorts({ config, ignored, path }: ImportContext): string[] {
  if (isGapless(config.numbered("serial"))) return config.numbered("serial");
  ignored.push(path);
  return [];
}

function ipConfigs({ config, ignored, path }: ImportContext): string[] {
  const count = numberOf(config.numbered("ipconfig").at(-1) ?? "") + Number(config.numbered("ipconfig").length > 0);
  if (count > MOST_ADDRESSES) ignored.push(path);
  return Array.from({ length: Math.min(count, MOST_ADDRESSES) }, (_, index) => `ipconfig${index}`);
}

function hasAny(config: Settings, keys: string): boolean {
  return keys.split(" ").some((key) => config.has(key));
}

function cloudInitSlot({ config }: ImportContext): string | undefined {
  const [slot] = config.slots("cloudinit");
  if (slot) config.options(slot).skip("volume", "size", "format", "media");
  return slot;
}

const initialization = block(
  {
    datastore_id: derived((source) => storageOf(source.config.drive(cloudInitSlot(source) ?? "").volume) ?? "", {
      isSpelled: true,
    }),
    interface: derived(cloudInitSlot),
    type: text("citype", { ...COMPUTED, ...REPLACE }),
    upgrade: flag("ciupgrade", { since: "0.102.0", ...COMPUTED, absent: true }),
    user_data_file_id: text("cicustom.user", fileAtCreation),
    vendor_data_file_id: text("cicustom.vendor", fileAtCreation),
    network_data_file_id: text("cicustom.network", fileAtCreation),
    meta_data_file_id: text("cicustom.meta", fileAtCreation),
    dns,
    ip_config: devices(ipConfigs, addresses, { family: "ipconfig", ...VANISHING }),
    user_account: block(
      {
        username: text("ciuser"),
        keys: derived(sshKeysOf, { setting: "sshkeys", type: { ...LINES, zero: [] } }),
        password: local(),
      },
      {
        ...VANISHING,
        isWritten: ({ config }) => hasAny(config, "ciuser cipassword sshkeys"),
        before: { "0.75.0": REPLACE },
      },
    ),
  },
  {
    ...RESTART,
    isWritten: ({ config }, body) =>
      Object.keys(body).length > 1 || hasAny(config, "searchdomain nameserver cicustom citype ciupgrade"),
  },
);

const fields: Table = {
  name: text("name"),
  node_name: { ...node, ...REPLACE },
  vm_id: vmid,
  description: description(""),
  tags: list("tags", { type: TAGS, ...COMPUTED }),
  pool_id: { ...pool, ...COMPUTED, before: { "0.30.0": REPLACE } },
  template: flag("template", { default: false, before: { "0.100.0": REPLACE } }),
  started: derived(isStarted, { ...POWER, default: true, ...ALWAYS_SET }),
  on_boot: flag("onboot", { default: true, absent: false, ...ALWAYS_SET }),
  protection: flag("protection", { default: false }),
  bios: text("bios", { default: "seabios", ...RESTART }),
  machine: text("machine", RESTART),
  scsi_hardware: text("scsihw", { default: "virtio-scsi-pci", absent: "lsi", ...BLANK, ...RESTART }),
  boot_order: derived(
    ({ config }) => (config.peek("boot")?.includes("order=") ? fromPve(list("boot.order"), config) : undefined),
    { setting: "boot", type: listOf(";"), ...COMPUTED, ...RESTART },
  ),
  hotplug: text("hotplug", { type: OPTIONS, since: "0.93.0", ...COMPUTED, isKeptIfAbsent: true }),
  acpi: flag("acpi", { default: true, ...RESTART }),
  tablet_device: flag("tablet", { default: true, ...RESTART }),
  keyboard_layout: text("keyboard", { default: "en-us", ...RESTART }),
  kvm_arguments: text("args", { type: { ...TEXT, parse: (value) => (value.trim() ? value : "") }, ...RESTART }),
  hook_script_file_id: text("hookscript"),
  operating_system: block(
    { type: text("ostype", { default: "other" }) },
    { ...RESTART, isWritten: ({ config }, body) => !isEmpty(body) || !config.has("ostype") },
  ),
  agent: block(
    {
      enabled: flag("agent.enabled"),
      trim: flag("agent.fstrim_cloned_disks"),
      type: text("agent.type", { default: "virtio" }),
      timeout: local("15m"),
      wait_for_ip: block({ disabled: local(false), ipv4: local(false), ipv6: local(false) }, { since: "0.88.0" }),
    },
    { ...RESTART, ...VANISHING },
  ),
  cpu: block(
    {
      type: text("cpu.cputype", { default: "qemu64" }),
      cores: integer("cores", { default: 1 }),
      sockets: integer("sockets", { default: 1 }),
      hotplugged: integer("vcpus"),
      limit: number("cpulimit"),
      units: integer("cpuunits", { ...COMPUTED, rejectsZero: true }),
      // Only root may set it, so for anyone else the provider keeps it in state alone.
      architecture: text("arch", { setting: false }),
      flags: list("cpu.flags"),
      numa: flag("numa", { isReadWithBlock: true }),
      affinity: text("affinity", { isReadWithBlock: true, rejectsZero: true }),
    },
    { ...RESTART, isWritten: isCpuRead },
  ),
  memory: block(
    {
      dedicated: integer("memory.current", { default: 512, ...BLANK }),
      floating: integer("balloon"),
      shared: integer("ivshmem.size"),
      hugepages: text("hugepages", { rejectsZero: true }),
      keep_hugepages: flag("keephugepages"),
    },
    {
      ...RESTART,
      isWritten: ({ config }, body) => !isEmpty(body) || !config.has("memory") || config.has("keephugepages"),
    },
  ),
  ...diskFields,
  network_device: devices(
    cards,
    {
      bridge: text("bridge", { default: "vmbr0", absent: "", isSpelled: true }),
      model: { ...cardModel, default: "virtio" },
      mac_address: cardMac,
      vlan_id: integer("tag"),
      trunks: text("trunks", { type: { ...TEXT, accepts: /^[\d;]+$/ } }),
      firewall: flag("firewall"),
      disconnected: flag("link_down"),
      mtu: integer("mtu"),
      queues: integer("queues"),
      rate_limit: number("rate"),
    },
    {
      family: "net",
      switchedBy: "enabled",
      ...COMPUTED,
      before: { "0.98.1": { isComputed: false }, "0.89.1": RESTART },
    },
  ),
  initialization,
  numa: devices(
    // The provider reads only the nodes that are bound to nodes of the host.
    ({ config }) => config.numbered("numa").filter((key) => config.drive(key).options.hostnodes),
    {
      device: derived(({ key }) => key),
      cpus: text("cpus"),
      memory: integer("memory"),
      hostnodes: text("hostnodes"),
      policy: text("policy", { default: "preferred", ...BLANK }),
    },
    { family: "numa", numberedBy: "device", ...RESTART, isWritten: isNumaOn },
  ),
  hostpci: devices(
    "hostpci",
    {
      device: derived(({ key }) => key),
      id: text("host"),
      mapping: text("mapping"),
      mdev: text("mdev"),
      pcie: flag("pcie"),
      rombar: flag("rombar", { absent: true }),
      rom_file: text("romfile"),
      xvga: flag("x-vga"),
    },
    { numberedBy: "device", ...RESTART },
  ),
  usb: devices(
    ({ config }) => config.numbered("usb").filter((key) => numberOf(key) < 4),
    { host: text("host"), mapping: text("mapping"), usb3: flag("usb3") },
    { family: "usb", ...RESTART },
  ),
  virtiofs: devices(
    "virtiofs",
    {
      mapping: text("dirid"),
      cache: text("cache", { default: "auto" }),
      direct_io: flag("direct-io"),
      expose_acl: flag("expose-acl"),
      expose_xattr: derived(({ settings }) =>
        fromPve(flag(settings.has("expose-xattr") ? "expose-xattr" : "expose-acl"), settings),
      ),
    },
    { since: "0.76.0", ...RESTART },
  ),
  serial_device: devices(
    serialPorts,
    { device: text("device", { default: "socket" }) },
    { family: "serial", ...RESTART },
  ),
  vga: device(
    "vga",
    {
      type: text("type", { default: "std", ...BLANK }),
      memory: integer("memory", { default: 16 }),
      clipboard: text("clipboard", { since: "0.58.0" }),
    },
    { ...RESTART, ...COMPUTED, isOnlyOptions: true, isWritten: (_, body) => !isEmpty(body) },
  ),
  audio_device: device(
    "audio0",
    {
      device: text("device", { default: "intel-hda" }),
      driver: text("driver", { default: "spice", ...BLANK }),
      enabled: local(true),
    },
    { switchedBy: "enabled", ...RESTART },
  ),
  rng: device(
    "rng0",
    { source: text("source"), max_bytes: integer("max_bytes", COMPUTED), period: integer("period", COMPUTED) },
    { since: "0.72.0", ...RESTART },
  ),
  watchdog: device(
    "watchdog",
    {
      enabled: derived(() => true, { default: false }),
      model: text("model", { default: "i6300esb" }),
      action: text("action", { default: "none" }),
    },
    { since: "0.66.0", switchedBy: "enabled", ...RESTART },
  ),
  amd_sev: device(
    "amd-sev",
    {
      type: text("type", { default: "std" }),
      allow_smt: flag("allow-smt", { default: true, absent: false }),
      kernel_hashes: flag("kernel-hashes"),
      no_debug: flag("no-debug"),
      no_key_sharing: flag("no-key-sharing"),
    },
    { since: "0.78.0", ...REPLACE },
  ),
  smbios,
  startup,
  clone: block({ ...cloneFields, full: local(true), retries: local(1) }, CREATE_ONLY),
  migrate: local(false, { since: MIGRATES_SINCE }),
  reboot: local(false),
  reboot_after_update: local(true, { since: "0.73.0" }),
  stop_on_destroy: local(false),
  purge_on_destroy: local(true, { since: "0.87.0" }),
  delete_unreferenced_disks_on_destroy: local(true, { since: "0.87.0" }),
  timeout_clone: local(1800),
  timeout_create: local(1800),
  timeout_migrate: local(1800),
  timeout_move_disk: local(1800),
  timeout_reboot: local(1800),
  timeout_shutdown_vm: local(1800),
  timeout_start_vm: local(1800),
  timeout_stop_vm: local(300),
};

export const vm: WritableType = {
  ...common,
  names: ["proxmox_virtual_environment_vm"],
  kind: "qemu",
  fields,
  leftOut: `id mac_addresses ipv4_addresses ipv6_addresses network_interface_names network_device.enabled vga.enabled
    initialization.dns.server initialization.file_format`,
  disks,
  updates: vmUpdates,
  nameArgument: "name",
  templateArgument: "template",
  scsiController: { argument: "scsi_hardware", isInherited: true },
  storageArguments: /^(clone|initialization)\.datastore_id$/,
  forecast(situation): Forecast {
    const { version, live, accepts, isTrue } = situation;
    if (isBefore(version, "0.23.0")) return askingStoredNode(situation, "replace");
    if (accepts(live)) return "nothing";
    return isTrue("migrate") && !isBefore(version, MIGRATES_SINCE) ? "migrate" : "replace";
  },
  // A refresh turns a disk that the VM lacks into a blank element.
  fit: (attributes, config) => ({
    ...attributes,
    disk: elementsAt(attributes, ["disk"]).flatMap(({ values }) =>
      config.has(String(values.interface)) ? [values] : [],
    ),
  }),
  oldest: OLDEST,
  prepare({ config, version, ignored }): void {
    // These are read as blank while PVE has no such setting.
    if (isBefore(version, "0.70.1") && !config.drive("vga").options.memory) ignored.push("vga");
    if (isBefore(version, "0.108.0")) {
      if (!config.has("keyboard")) ignored.push("keyboard_layout");
      if (config.has("agent") && !config.drive("agent").options.type) ignored.push("agent[0].type");
    }
    if (!config.has("ostype")) ignored.push("operating_system[0].type");
  },
  surprises: (config) =>
    isGapless(config.numbered("net"))
      ? undefined
      : caveat(
          "its network cards are numbered with a gap, which bpg's first update fills with new cards on vmbr0; no plan shows this",
          "Before you change its block, renumber the cards in PVE from net0, and declare them.",
        ),
};
