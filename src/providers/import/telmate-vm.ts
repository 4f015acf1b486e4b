import { isBefore } from "../version.ts";
import { paragraphs, smbiosOf, sshKeysOf, tagsOf } from "./common.ts";
import { block, type Defaults, type Fields, optionalBlock } from "./fields.ts";
import type { Draft, WritableType } from "./importer.ts";
import type { Settings } from "./settings.ts";
import { cardsOf, devicesOf, drivesOf } from "./telmate-vm-devices.ts";

const DEFAULTS: Defaults = {
  "": {
    additional_wait: 5,
    agent: 0,
    agent_timeout: 90,
    automatic_reboot: true,
    automatic_reboot_severity: "error",
    balloon: 0,
    bios: "seabios",
    ciupgrade: false,
    clone_wait: 10,
    define_connection_info: true,
    desc: null,
    description: "Managed by Terraform.",
    force_create: false,
    full_clone: true,
    hotplug: "network,disk,usb",
    kvm: true,
    memory: 512,
    protection: false,
    scsihw: "lsi",
    skip_ipv4: false,
    skip_ipv6: false,
    tablet: true,
    vm_state: "running",
  },
  cpu: { cores: 1, sockets: 1, type: "host" },
  disk: { backup: true, format: "raw" },
  passthrough: { backup: true },
  efidisk: { efitype: "4m", pre_enrolled_keys: false },
  tpm_state: { version: "v2.0" },
  network: { id: null, bridge: "nat" },
  pci: { id: null, rombar: true },
  usb: { id: null },
  serial: { id: null, type: "socket" },
  rng: { source: "/dev/urandom", limit: 1024 },
  startup_shutdown: { order: -1, startup_delay: -1, shutdown_timeout: -1 },
  vga: { type: "std", memory: 0 },
};

/** The CPU flags that the provider knows. */
const FLAGS = /^(aes|amd-no-ssb|amd-ssbd|hv-evmcs|hv-tlbflush|ibpb|md-clear|pcid|pdpe1gb|spec-ctrl|ssbd|virt-ssbd)$/;

function flagsOf({ omitted }: Draft, model: Settings): Fields {
  const entries = (model.list("flags") ?? []).flatMap((flag) => {
    if (!FLAGS.test(flag.slice(1))) omitted.push(`the CPU flag ${flag}`);
    const name = flag.slice(1).replaceAll("-", "_").replace("pdpe", "pbpe");
    return FLAGS.test(flag.slice(1)) ? [[name, flag.startsWith("+") ? "on" : "off"]] : [];
  });
  return Object.fromEntries(entries);
}

/** What was renamed on the way to 3.0.2-rc07. The versions between accept the old names. */
function renamedOf(draft: Draft): Fields {
  const { config, version } = draft;
  const model = config.options("cpu", "cputype");
  const [type, description] = [model.text("cputype"), paragraphs(config.text("description"))];
  const size = { cores: config.integer("cores"), sockets: config.integer("sockets"), numa: config.flag("numa") };
  if (isBefore(version, "3.0.2-rc07")) {
    // These versions read a missing `onboot` as on.
    if (!config.has("onboot")) draft.ignored.push("onboot");
    const boot = { onboot: config.flag("onboot"), startup: config.text("startup") };
    return { desc: description, ...boot, cpu_type: type, ...size, vcpus: config.integer("vcpus") };
  }
  const startup = config.options("startup", "order");
  return {
    description,
    start_at_node_boot: config.flag("onboot"),
    // The provider reads these two blocks from every VM, so they are written even when empty.
    cpu: block({
      type,
      ...size,
      vcores: config.integer("vcpus"),
      limit: config.integer("cpulimit"),
      units: config.integer("cpuunits"),
      affinity: config.text("affinity"),
      flags: optionalBlock(flagsOf(draft, model)),
    }),
    startup_shutdown: block({
      order: startup.integer("order"),
      startup_delay: startup.integer("up"),
      shutdown_timeout: startup.integer("down"),
    }),
  };
}

/** In the order in which the provider reads them back. */
function inOrder(options: Settings, names: readonly string[]): string {
  return names.flatMap((name) => (options.has(name) ? [`${name}=${options.text(name)}`] : [])).join();
}

function cloudInitOf(config: Settings): Fields {
  const addresses = config
    .numbered("ipconfig")
    .slice(0, 16)
    .map((key) => [key, inOrder(config.options(key), ["ip", "gw", "ip6", "gw6"])]);
  return {
    ciuser: config.text("ciuser")?.trim(),
    ciupgrade: config.flag("ciupgrade"),
    cicustom: config.text("cicustom"),
    searchdomain: config.text("searchdomain"),
    nameserver: config.text("nameserver"),
    ...Object.fromEntries(addresses),
    sshkeys: paragraphs(sshKeysOf(config).join("\n")),
  };
}

/** The provider looks only at the first character, and so takes `enabled=1` for off. */
export function hasUnseenAgent(config: Settings): boolean {
  return !!config.options("agent", "enabled").flag("enabled") && !config.peek("agent")?.startsWith("1");
}

function describe(draft: Draft): Fields {
  const { config, guest, ha } = draft;
  if (hasUnseenAgent(config)) draft.ignored.push("agent");
  return {
    name: config.text("name"),
    target_node: guest.node,
    vmid: guest.vmid,
    tags: tagsOf(config).join(";"),
    pool: guest.pool,
    vm_state: guest.status === "stopped" ? "stopped" : "running",
    protection: config.flag("protection"),
    hastate: ha?.state,
    hagroup: ha?.group,
    qemu_os: config.text("ostype"),
    bios: config.text("bios"),
    machine: config.text("machine"),
    scsihw: config.text("scsihw"),
    boot: config.text("boot"),
    bootdisk: config.text("bootdisk"),
    hotplug: config.text("hotplug"),
    agent: Number(config.options("agent", "enabled").flag("enabled") ?? false),
    memory: config.options("memory", "current").integer("current"),
    balloon: config.integer("balloon"),
    kvm: config.flag("kvm"),
    tablet: config.flag("tablet"),
    args: config.text("args")?.trim(),
    // Otherwise every refresh waits for the guest's address, which only a provisioner needs.
    define_connection_info: false,
    ...cloudInitOf(config),
    ...renamedOf(draft),
    ...drivesOf(config),
    network: cardsOf(draft),
    ...devicesOf(config),
    smbios: optionalBlock(smbiosOf(config)),
  };
}

export const telmateVm: WritableType = {
  name: "proxmox_vm_qemu",
  defaults: DEFAULTS,
  oldest: "3.0.1-rc6",
  since: {
    tpm_state: "3.0.1-rc7",
    rng: "3.0.2-rc04",
    "pci.mdev": "3.0.1-rc7",
    "efidisk.pre_enrolled_keys": "3.0.2-rc02",
  },
  readsCurrent: true,
  nodeList: "target_nodes",
  creationOnly:
    /^(clone|clone_id|full_clone|pxe|iso|cicustom|ssh_user|os_network_config|force_recreate_on_change_of)$|^(efidisk|tpm_state)\[/,
  identity: ({ vmid, node }) => ({ id: `${node}/qemu/${vmid}` }),
  describe,
};
