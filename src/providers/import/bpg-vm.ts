import * as z from "zod/mini";
import type { JsonObject } from "../../terraform/state.ts";
import { jsonObject } from "../../terraform/state.ts";
import { isBefore } from "../version.ts";
import { descriptionOf, noteHa, orUnreadable, STARTUP_DEFAULTS, startupOf } from "./bpg-shared.ts";
import { cardsOf, devicesOf } from "./bpg-vm-devices.ts";
import { cloudInitOf, drivesOf } from "./bpg-vm-drives.ts";
import { smbiosOf, tagsOf } from "./common.ts";
import { type Blocks, block, type Defaults, type Fields, optionalBlock, withoutDefaults } from "./fields.ts";
import type { Draft, WritableType } from "./importer.ts";
import type { Settings } from "./settings.ts";

const DEFAULTS: Defaults = {
  "": {
    acpi: true,
    bios: "seabios",
    keyboard_layout: "en-us",
    migrate: false,
    on_boot: true,
    protection: false,
    reboot: false,
    reboot_after_update: true,
    scsi_hardware: "virtio-scsi-pci",
    started: true,
    tablet_device: true,
    template: false,
    stop_on_destroy: false,
    purge_on_destroy: true,
    delete_unreferenced_disks_on_destroy: true,
    timeout_clone: 1800,
    timeout_create: 1800,
    timeout_migrate: 1800,
    timeout_move_disk: 1800,
    timeout_reboot: 1800,
    timeout_shutdown_vm: 1800,
    timeout_start_vm: 1800,
    timeout_stop_vm: 300,
  },
  agent: { timeout: "15m", type: "virtio" },
  wait_for_ip: { disabled: false, ipv4: false, ipv6: false },
  amd_sev: { type: "std", allow_smt: true },
  audio_device: { device: "intel-hda", driver: "spice", enabled: true },
  cdrom: { enabled: false },
  clone: { datastore_id: "", node_name: "", full: true, retries: 1 },
  cpu: { cores: 1, sockets: 1, type: "qemu64" },
  // Where a disk is and how large goes without saying only to the provider.
  disk: {
    datastore_id: null,
    size: null,
    aio: "io_uring",
    backup: true,
    cache: "none",
    discard: "ignore",
    replicate: true,
  },
  efi_disk: { datastore_id: null, type: "2m" },
  tpm_state: { datastore_id: null, version: "v2.0" },
  initialization: { datastore_id: null, upgrade: null },
  memory: { dedicated: 512 },
  network_device: { bridge: null, model: "virtio" },
  numa: { policy: "preferred" },
  operating_system: { type: "other" },
  serial_device: { device: "socket" },
  startup: STARTUP_DEFAULTS,
  vga: { type: "std", memory: 16 },
  virtiofs: { cache: "auto" },
  watchdog: { model: "i6300esb", action: "none" },
};

function cpuOf({ config, omitted, writesStateDirectly }: Draft): Blocks | undefined {
  const model = config.options("cpu", "cputype");
  const noticed = {
    type: model.text("cputype"),
    cores: config.integer("cores"),
    sockets: config.integer("sockets"),
    hotplugged: config.integer("vcpus"),
    limit: config.number("cpulimit"),
    units: config.integer("cpuunits"),
    architecture: config.text("arch"),
    flags: model.list("flags"),
  };
  const unnoticed = { numa: config.flag("numa"), affinity: config.text("affinity") };
  // An import reads the block only if one of the first differs from its default.
  if (writesStateDirectly || Object.keys(withoutDefaults(noticed, DEFAULTS, "cpu")).length > 0)
    return optionalBlock({ ...noticed, ...unnoticed });
  omitted.push(...Object.keys(withoutDefaults(unnoticed, DEFAULTS, "cpu")));
  return undefined;
}

function memoryOf(draft: Draft): Blocks {
  const { config } = draft;
  const size = config.options("memory", "current").integer("current");
  const fields = {
    dedicated: orUnreadable(draft, "memory[0].dedicated", size),
    floating: config.integer("balloon"),
    shared: config.options("ivshmem").integer("size"),
    hugepages: config.text("hugepages"),
    keep_hugepages: config.flag("keephugepages"),
  };
  return size === undefined || config.has("keephugepages") ? block(fields) : optionalBlock(fields);
}

/** Older versions read these as blank while PVE has no such setting. */
function ignoreOldBlanks({ config, version, ignored }: Draft): void {
  if (isBefore(version, "0.70.1") && !config.drive("vga").options.memory) ignored.push("vga");
  if (!isBefore(version, "0.108.0")) return;
  if (!config.has("keyboard")) ignored.push("keyboard_layout");
  if (config.has("agent") && !config.drive("agent").options.type) ignored.push("agent[0].type");
}

function describe(draft: Draft): Fields {
  const { config, guest } = draft;
  noteHa(draft);
  const agent = config.options("agent", "enabled");
  ignoreOldBlanks(draft);
  const system = orUnreadable(draft, "operating_system[0].type", config.text("ostype"));
  return {
    name: config.text("name"),
    node_name: guest.node,
    vm_id: guest.vmid,
    description: descriptionOf(draft, ""),
    tags: tagsOf(config),
    pool_id: guest.pool,
    template: config.flag("template"),
    started: guest.status !== "stopped",
    on_boot: config.flag("onboot") ?? false,
    protection: config.flag("protection"),
    bios: config.text("bios"),
    machine: config.text("machine"),
    scsi_hardware: orUnreadable(draft, "scsi_hardware", config.text("scsihw"), "lsi"),
    boot_order: config.peek("boot")?.includes("order=") ? config.options("boot").list("order") : undefined,
    hotplug: config.text("hotplug"),
    acpi: config.flag("acpi"),
    tablet_device: config.flag("tablet"),
    keyboard_layout: config.text("keyboard"),
    kvm_arguments: config.text("args")?.trim() ? config.text("args") : undefined,
    hook_script_file_id: config.text("hookscript"),
    operating_system: system ? optionalBlock({ type: system }) : block({}),
    agent: optionalBlock({
      enabled: agent.flag("enabled"),
      trim: agent.flag("fstrim_cloned_disks"),
      type: agent.text("type"),
    }),
    cpu: cpuOf(draft),
    memory: memoryOf(draft),
    ...drivesOf(draft),
    network_device: cardsOf(draft),
    initialization: cloudInitOf(draft),
    ...devicesOf(draft),
    smbios: optionalBlock(smbiosOf(config)),
    startup: startupOf(config),
  };
}

const disksSchema = z.catch(z.array(jsonObject), []);

/** A refresh turns a disk that the VM lacks into a blank element. */
function fit(attributes: JsonObject, config: Settings): JsonObject {
  return {
    ...attributes,
    disk: disksSchema.parse(attributes.disk).filter((disk) => config.has(String(disk.interface))),
  };
}

export const bpgVm: WritableType = {
  name: "proxmox_virtual_environment_vm",
  defaults: DEFAULTS,
  oldest: "0.57.0",
  since: {
    "vga.clipboard": "0.58.0",
    "disk.serial": "0.60.0",
    watchdog: "0.66.0",
    rng: "0.72.0",
    virtiofs: "0.76.0",
    amd_sev: "0.78.0",
    hotplug: "0.93.0",
    "initialization.upgrade": "0.102.0",
    "disk.queues": "0.109.0",
  },
  creationOnly: /^(clone\[|disk\[\d+\]\.file_id$|initialization\[0\]\.\w+_data_file_id$)/,
  identity: ({ vmid, node }) => ({ id: String(vmid), vm_id: vmid, node_name: node }),
  fit,
  describe,
};
