import { storageOf } from "../../pve/drives.ts";
import { GIB, parseSize } from "../../pve/sizes.ts";
import { looksSecret } from "../../terraform/secrets.ts";
import { addressesOf, descriptionOf, dnsOf, noteHa, orUnreadable, STARTUP_DEFAULTS, startupOf } from "./bpg-shared.ts";
import { tagsOf } from "./common.ts";
import { Blocks, block, type Defaults, type Fields, optionalBlock } from "./fields.ts";
import type { Draft, WritableType } from "./importer.ts";
import { isGapless, type Settings } from "./settings.ts";

const DEFAULTS: Defaults = {
  "": {
    protection: false,
    start_on_boot: true,
    started: true,
    template: false,
    unprivileged: false,
    timeout_clone: 1800,
    timeout_create: 1800,
    timeout_delete: 60,
    timeout_start: 300,
    timeout_update: 1800,
  },
  clone: { datastore_id: "", node_name: "", full: true },
  console: { enabled: true, type: "tty", tty_count: 2 },
  cpu: { architecture: "amd64", cores: 1 },
  device_passthrough: { mode: "0660" },
  disk: { datastore_id: null, size: null },
  idmap: { container_id: null, host_id: null },
  memory: { dedicated: 512 },
  mount_point: { replicate: true },
  network_interface: { bridge: null },
  operating_system: { template_file_id: null, type: "unmanaged" },
  startup: STARTUP_DEFAULTS,
  wait_for_ip: { ipv4: false, ipv6: false },
};

function rootOf(config: Settings): Blocks {
  const root = config.options("rootfs");
  return block({
    datastore_id: storageOf(root.text("volume") ?? "") ?? root.text("volume"),
    size: Math.floor((parseSize(root.text("size")) ?? 0) / GIB),
    acl: root.flag("acl"),
    quota: root.flag("quota"),
    replicate: root.flag("replicate"),
    mount_options: root.list("mountoptions"),
  });
}

function mountOf(mount: Settings): Fields {
  return {
    volume: mount.text("volume"),
    path: mount.text("mp"),
    size: mount.text("size"),
    acl: mount.flag("acl"),
    backup: mount.flag("backup"),
    quota: mount.flag("quota"),
    read_only: mount.flag("ro"),
    replicate: mount.flag("replicate"),
    shared: mount.flag("shared"),
    mount_options: mount.list("mountoptions"),
  };
}

function cardOf(card: Settings): Fields {
  card.skip("type");
  return {
    name: card.text("name"),
    bridge: card.text("bridge") ?? "",
    mac_address: card.text("hwaddr"),
    vlan_id: card.integer("tag"),
    firewall: card.flag("firewall"),
    host_managed: card.flag("host-managed"),
    mtu: card.integer("mtu"),
    rate_limit: card.number("rate"),
  };
}

function deviceOf(device: Settings): Fields {
  return {
    path: device.text("path"),
    uid: device.integer("uid"),
    gid: device.integer("gid"),
    mode: device.text("mode"),
    deny_write: device.flag("deny-write"),
  };
}

/** Blocks have no numbers of their own, so the provider closes a gap when it next writes them. */
function numbered({ config, omitted }: Draft, family: string, bareName?: string): Settings[] {
  const keys = config.numbered(family);
  if (!isGapless(keys)) omitted.push(`the numbering of ${keys.join(", ")}`);
  return keys.map((key) => config.options(key, bareName));
}

function idMapsOf(config: Settings): Blocks {
  const maps = config.list("lxc.idmap", "\n")?.map((line) => line.trim().split(/\s+/)) ?? [];
  return new Blocks(
    maps.map(([kind, inside, outside, size]) => ({
      type: `${kind}id`,
      container_id: Number(inside),
      host_id: Number(outside),
      size: Number(size),
    })),
  );
}

/** The provider takes all of the variables or none, and none is written if one may be a password. */
function environmentOf({ config, ignored }: Draft): Record<string, string> | undefined {
  const pairs = config.peek("env")?.split("\0").filter(Boolean) ?? [];
  const variables = pairs.map((pair) => [pair.replace(/=.*/s, ""), pair.replace(/^.*?=/s, "")] as const);
  if (variables.some(([name]) => looksSecret(name))) {
    ignored.push("environment_variables");
    return undefined;
  }
  config.skip("env");
  return Object.fromEntries(variables);
}

function describe(draft: Draft): Fields {
  const { config, guest, ignored, writesStateDirectly } = draft;
  noteHa(draft);
  const [features, cards] = [config.options("features"), numbered(draft, "net")];
  const [isTemplate, system] = [config.flag("template"), config.text("ostype")];
  const memory = {
    dedicated: orUnreadable(draft, "memory[0].dedicated", config.integer("memory")),
    swap: config.integer("swap"),
  };
  // An import never reads the pool, and setting it replaces the container.
  if (guest.pool && !writesStateDirectly) ignored.push("pool_id");
  return {
    node_name: guest.node,
    vm_id: guest.vmid,
    description: descriptionOf(draft, "\n"),
    tags: tagsOf(config),
    pool_id: guest.pool,
    template: isTemplate,
    started: isTemplate ? undefined : guest.status !== "stopped",
    start_on_boot: config.flag("onboot") ?? false,
    protection: config.flag("protection"),
    unprivileged: config.flag("unprivileged"),
    hook_script_file_id: config.text("hookscript"),
    environment_variables: environmentOf(draft),
    // PVE does not record the template, and an import reads this block unless the type is the default.
    operating_system:
      system === "unmanaged"
        ? undefined
        : block({ template_file_id: "", type: orUnreadable(draft, "operating_system[0].type", system) }),
    cpu: optionalBlock({
      architecture: config.text("arch"),
      cores: config.integer("cores"),
      limit: config.number("cpulimit"),
      units: config.integer("cpuunits"),
    }),
    memory: memory.dedicated === undefined ? block(memory) : optionalBlock(memory),
    disk: rootOf(config),
    mount_point: new Blocks(numbered(draft, "mp").map(mountOf)),
    network_interface: new Blocks(cards.map(cardOf)),
    initialization: block({
      hostname: config.text("hostname"),
      entrypoint: config.text("entrypoint"),
      dns: dnsOf(config),
      ip_config: new Blocks(cards.map(addressesOf), true),
    }),
    features: optionalBlock({
      nesting: features.flag("nesting"),
      keyctl: features.flag("keyctl"),
      fuse: features.flag("fuse"),
      mknod: features.flag("mknod"),
      mount: features.list("mount"),
    }),
    device_passthrough: new Blocks(numbered(draft, "dev", "path").map(deviceOf)),
    idmap: idMapsOf(config),
    // An import reads this block unless `console: 1` is written out, and taking it away restarts the container.
    console: new Blocks(
      [{ enabled: config.flag("console"), type: config.text("cmode"), tty_count: config.integer("tty") }],
      config.flag("console") === true,
    ),
    startup: startupOf(config),
  };
}

export const bpgContainer: WritableType = {
  name: "proxmox_virtual_environment_container",
  defaults: DEFAULTS,
  oldest: "0.57.0",
  since: {
    protection: "0.64.0",
    device_passthrough: "0.70.0",
    "disk.acl": "0.82.0",
    "disk.quota": "0.82.0",
    "disk.replicate": "0.82.0",
    "disk.mount_options": "0.82.0",
    environment_variables: "0.89.0",
    idmap: "0.97.0",
    "initialization.entrypoint": "0.98.0",
    "cpu.limit": "0.101.0",
    "network_interface.host_managed": "0.104.0",
    "features.mknod": "0.106.0",
  },
  creationOnly: /^(clone\[|pool_id$|operating_system\[0\]\.template_file_id$|initialization\[0\]\.user_account\[)/,
  identity: ({ vmid, node }) => ({ id: String(vmid), vm_id: vmid, node_name: node }),
  describe,
};
