import { numberOf } from "../../pve/drives.ts";
import { listed } from "../../support/text.ts";
import { caveat } from "../attributes.ts";
import {
  block,
  derived,
  device,
  devices,
  flag,
  integer,
  isEmpty,
  local,
  type More,
  sameNamed,
  text,
} from "../fields.ts";
import {
  cardMac,
  cardModel,
  isStarted,
  node,
  POWER,
  paragraphs,
  pool,
  smbios,
  sshKeysOf,
  vmid,
} from "../guest-fields.ts";
import type { Caveat, Field, Forecast, ImportContext, Table, WritableType } from "../schema.ts";
import type { Settings } from "../settings.ts";
import { fromPve } from "../table.ts";
import { CREATE_ONLY, LINES, NUMBER, OPTIONS, RESTART, TEXT, WORDS } from "../values.ts";
import { isBefore } from "../version.ts";
import { common, haFields, tags } from "./guest.ts";
import { vmUpdates } from "./updates.ts";
import { diskFields, disks, ZERO_OR_ONE } from "./vm-disks.ts";

/** Much was renamed on the way to 3.0.2-rc07. The versions between accept the old names. */
const RENAMED_IN = "3.0.2-rc07";
const NEW_NAME = { from: RENAMED_IN };
const oldNameOf = (renamedTo: string): More => ({ until: RENAMED_IN, renamedTo });
const OLD_CPU = { ...oldNameOf("cpu"), ...RESTART };
const COMPUTED = { isComputed: true };
const POWER_STATE_SINCE = "3.0.2-rc08";

const TRIMMED = { type: { ...TEXT, parse: (value: string) => value.trim() } };
const description = text("description", {
  type: { ...LINES, parse: paragraphs },
  default: "Managed by Terraform.",
  absent: "",
});
const power = derived((source) => (isStarted(source) ? "running" : "stopped"), {
  ...POWER,
  // `started` asks for one start, and then accepts either.
  type: { ...TEXT, agrees: (one, other) => one === other || [one, other].includes("started") },
});
const agent = flag("agent.enabled", { ...ZERO_OR_ONE, default: 0, ...RESTART });
const BY_ID = { numberedBy: "id" };
const id = derived(({ key }) => numberOf(key), { isSpelled: true });

/** The provider looks only at the first character, and so takes `enabled=1` for off. */
function hasUnseenAgent(config: Settings): boolean {
  return !!fromPve(agent, config) && !config.peek("agent")?.startsWith("1");
}

const CPU_FLAGS =
  "aes amd-no-ssb amd-ssbd hv-evmcs hv-tlbflush ibpb md-clear pcid pdpe1gb spec-ctrl ssbd virt-ssbd".split(" ");

function cpuFlagsOf({ config }: ImportContext): string[] {
  return config.options("cpu").text("flags")?.split(";").filter(Boolean) ?? [];
}

const SWITCHES: Readonly<Record<string, string>> = { "+": "on", "-": "off" };

const cpuFlags = block(
  Object.fromEntries(
    CPU_FLAGS.map((name) => [
      name.replaceAll("-", "_").replace("pdpe", "pbpe"),
      derived((source) => SWITCHES[cpuFlagsOf(source).find((each) => each.slice(1) === name)?.[0] ?? ""], {
        setting: `cpu.${name}`,
        rejectsZero: true,
      }),
    ]),
  ),
  {
    vanishes: true,
    isWritten(source, body): boolean {
      const unknown = cpuFlagsOf(source).filter((each) => !CPU_FLAGS.includes(each.slice(1)));
      source.omitted.push(...unknown.map((each) => `the CPU flag ${each}`));
      return !isEmpty(body);
    },
  },
);

/** Its options are put in the order in which the provider reads them back. */
function ipConfig(key: string): Field {
  const read: Field["read"] = ({ config }) =>
    ["ip", "gw", "ip6", "gw6"]
      .flatMap((name) => (config.options(key).has(name) ? `${name}=${config.options(key).text(name)}` : []))
      .join();
  return text(key, { type: OPTIONS, read, ...RESTART });
}

/** The old name of both `device_id` and `port_id`. From version 3, a SPICE port is a block without any id. */
function usbHost({ settings, version }: ImportContext): string | undefined {
  const host = settings.text("host");
  return host?.toLowerCase() === "spice" && !isBefore(version, "3.0.0") ? undefined : host;
}

const fields: Table = {
  name: text("name", { ...COMPUTED, rejectsZero: true }),
  target_node: node,
  target_nodes: local(),
  vmid,
  tags,
  pool,
  vm_state: { ...power, default: "running", until: POWER_STATE_SINCE, renamedTo: "power_state" },
  power_state: { ...power, ...COMPUTED, from: POWER_STATE_SINCE },
  protection: flag("protection", { default: false }),
  ...haFields,
  qemu_os: text("ostype", { ...COMPUTED, ...RESTART }),
  bios: text("bios", { default: "seabios", ...RESTART }),
  machine: text("machine", { ...COMPUTED, rejectsZero: true, ...RESTART }),
  scsihw: text("scsihw", { default: "lsi", ...RESTART }),
  boot: text("boot", { ...COMPUTED, ...RESTART }),
  bootdisk: text("bootdisk", { ...COMPUTED, ...RESTART }),
  hotplug: text("hotplug", { type: OPTIONS, default: "network,disk,usb" }),
  agent,
  memory: integer("memory.current", { default: 512, ...RESTART }),
  balloon: integer("balloon", { default: 0 }),
  kvm: flag("kvm", { default: true, ...RESTART }),
  tablet: flag("tablet", { default: true }),
  args: text("args", { ...TRIMMED, ...RESTART }),
  // Otherwise every refresh waits for the guest's address, which only a provisioner needs.
  define_connection_info: derived(() => false, { default: true }),
  ciuser: text("ciuser", { ...TRIMMED, ...RESTART }),
  cipassword: local(undefined, RESTART),
  ciupgrade: flag("ciupgrade", { default: false, isKeptIfAbsent: true, ...RESTART }),
  cicustom: text("cicustom", { type: OPTIONS, ...CREATE_ONLY }),
  searchdomain: text("searchdomain", RESTART),
  nameserver: text("nameserver", { type: WORDS, ...RESTART }),
  ...sameNamed(ipConfig, Array.from({ length: 16 }, (_, index) => `ipconfig${index}`).join(" ")),
  sshkeys: derived((source) => paragraphs(sshKeysOf(source).join("\n")), { setting: "sshkeys", type: LINES }),
  desc: { ...description, isSpelled: true, ...oldNameOf("description") },
  // These versions read a missing `onboot` as on.
  onboot: flag("onboot", { before: { [RENAMED_IN]: { isBlankIfAbsent: true } }, ...oldNameOf("start_at_node_boot") }),
  startup: text("startup", { type: OPTIONS, ...oldNameOf("startup_shutdown") }),
  cpu_type: text("cpu.cputype", { default: "host", isSpelled: true, rivals: ["cpu"], ...OLD_CPU }),
  ...sameNamed((key) => integer(key, { default: 1, isSpelled: true, ...OLD_CPU }), "cores sockets"),
  numa: flag("numa", OLD_CPU),
  vcpus: integer("vcpus", OLD_CPU),
  description: { ...description, ...NEW_NAME },
  start_at_node_boot: flag("onboot", NEW_NAME),
  // The provider reads these two blocks from every VM, so they are written even when empty.
  cpu: block(
    {
      type: text("cpu.cputype", { default: "host" }),
      cores: integer("cores", { default: 1 }),
      sockets: integer("sockets", { default: 1 }),
      numa: flag("numa"),
      vcores: integer("vcpus"),
      limit: integer("cpulimit", { change: "in-place" }),
      units: integer("cpuunits", { change: "in-place" }),
      affinity: text("affinity"),
      flags: cpuFlags,
    },
    { ...NEW_NAME, ...RESTART, isWritten: () => true },
  ),
  startup_shutdown: block(
    {
      order: integer("startup.order", { default: -1 }),
      startup_delay: integer("startup.up", { default: -1 }),
      shutdown_timeout: integer("startup.down", { default: -1 }),
    },
    { ...NEW_NAME, isWritten: () => true },
  ),
  ...diskFields,
  network: devices(
    "net",
    {
      id: { ...id, since: "3.0.1-rc5" },
      model: cardModel,
      bridge: text("bridge", { default: "nat", absent: "" }),
      macaddr: cardMac,
      // Version 2 writes no tag as -1.
      tag: integer("tag", {
        type: { ...NUMBER, agrees: (one, other) => Math.max(Number(one), 0) === Math.max(Number(other), 0) },
      }),
      firewall: flag("firewall"),
      link_down: flag("link_down"),
      mtu: integer("mtu"),
      queues: integer("queues"),
      // The provider reads a rate in another unit than it writes one.
      rate: derived(
        ({ settings, ignored, path }) => {
          if (settings.has("rate")) ignored.push(path);
          return fromPve(integer("rate"), settings);
        },
        { setting: "rate", type: NUMBER },
      ),
    },
    BY_ID,
  ),
  pci: devices(
    "hostpci",
    {
      id,
      raw_id: text("host"),
      mapping_id: text("mapping"),
      mdev: text("mdev", { since: "3.0.1-rc7" }),
      pcie: flag("pcie"),
      primary_gpu: flag("x-vga"),
      rombar: flag("rombar", { default: true }),
      vendor_id: text("vendor-id"),
      device_id: text("device-id"),
      sub_vendor_id: text("sub-vendor-id"),
      sub_device_id: text("sub-device-id"),
    },
    { ...BY_ID, rivals: ["pcis", "hostpci"], ...RESTART },
  ),
  usb: devices(
    ({ config }) => config.numbered("usb").filter((key) => numberOf(key) < 5),
    {
      id,
      host: derived(usbHost, { setting: "device", renamedTo: "device_id" }),
      device_id: text("host", { setting: "device", type: { ...TEXT, accepts: /:/ } }),
      port_id: text("host", { setting: "port", type: { ...TEXT, accepts: /^\d+-/ }, rivals: ["host"] }),
      mapping_id: text("mapping"),
      usb3: flag("usb3"),
    },
    { family: "usb", ...BY_ID, rivals: ["usbs"] },
  ),
  serial: devices("serial", { id, type: text("device", { default: "socket" }) }, { ...BY_ID, ...RESTART }),
  vga: block(
    { type: text("vga.type", { default: "std" }), memory: integer("vga.memory", { default: 0 }) },
    { isUnreadIfUnset: true, ...RESTART },
  ),
  rng: device(
    "rng0",
    {
      source: text("source", { default: "/dev/urandom" }),
      limit: integer("max_bytes", { default: 1024, absent: 0 }),
      period: integer("period"),
    },
    { since: "3.0.2-rc04", ...RESTART },
  ),
  smbios: { ...smbios, ...RESTART },
  ...sameNamed(
    () => local(undefined, CREATE_ONLY),
    "clone clone_id pxe iso ssh_user os_network_config force_recreate_on_change_of",
  ),
  full_clone: local(true, CREATE_ONLY),
  additional_wait: local(5),
  agent_timeout: local(90),
  automatic_reboot: local(true),
  automatic_reboot_severity: local("error"),
  clone_wait: local(10),
  force_create: local(false),
  skip_ipv4: local(false),
  skip_ipv6: local(false),
};

export const vm: WritableType = {
  ...common,
  names: ["proxmox_vm_qemu"],
  kind: "qemu",
  fields,
  // What the provider computes or only a provisioner needs, a second way to write devices, and what went with version 2.
  leftOut: `id current_node linked_vmid reboot_required unused_disk default_ipv4_address default_ipv6_address timeouts ci_wait
    os_type ssh_forward_ip ssh_host ssh_port ssh_private_key pcis usbs hostpci bridge cloudinit_cdrom_storage disk_gb
    disk.storage_type guest_agent_ready_timeout mac nic oncreate preprovision storage storage_type vlan`,
  disks,
  updates: vmUpdates,
  nodeList: "target_nodes",
  nameArgument: "name",
  haArgument: "hastate",
  scsiController: { argument: "scsihw" },
  storageArguments: /^(cloudinit_cdrom_storage|disk\.storage|disks\.\w+\.\w+\.cloudinit\.storage)$/,
  takesOverNamesakeBefore: "3.0.2-rc05",
  clone: () => ({ vmid: "clone_id", name: "clone", looksOn: "cluster" }),
  forecast({ version, stored, live, accepts }): Forecast {
    const followsMoves = isBefore(version, "3.0.0") || !isBefore(version, "3.0.1-rc7");
    if (followsMoves) return accepts(live) ? "nothing" : "migrate";
    if (accepts(stored)) return "nothing";
    return accepts(live) ? "update" : "fail-to-move";
  },
  oldest: "3.0.1-rc6",
  readsCurrent: true,
  prepare({ config, ignored }): void {
    if (hasUnseenAgent(config)) ignored.push("agent");
  },
  surprises(config): Caveat {
    const effects = [
      "restarts it if it is running",
      ...(config.has("balloon") ? [] : ["turns ballooning off (balloon=0)"]),
      ...(config.has("cpu") ? [] : ["sets the CPU type to host"]),
      ...(hasUnseenAgent(config) ? ["turns its guest agent off, unless you first set `agent: 1` in PVE"] : []),
      ...(config.has("cipassword") ? ["deletes its cloud-init password unless the block has cipassword"] : []),
    ];
    return caveat(
      `Telmate's first update, even of a tag, ${listed(effects, effects.length)}; no plan shows this`,
      "Make that first change in a maintenance window, and first add to the block what must stay.",
    );
  },
};
