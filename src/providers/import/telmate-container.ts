import { numberOf, storageOf } from "../../pve/drives.ts";
import { isBefore } from "../version.ts";
import { tagsOf } from "./common.ts";
import { Blocks, block, type Defaults, type Fields, optionalBlock } from "./fields.ts";
import type { Draft, WritableType } from "./importer.ts";
import type { Settings } from "./settings.ts";

const DEFAULTS: Defaults = {
  "": {
    arch: "amd64",
    cmode: "tty",
    console: true,
    cpulimit: 0,
    cpuunits: 1024,
    memory: 512,
    onboot: false,
    protection: false,
    start: false,
    swap: 0,
    tty: 2,
    unprivileged: false,
  },
  features: { fuse: false, keyctl: false, mknod: false, mount: "", nesting: false },
  mountpoint: { slot: null },
};

const MOUNT_OPTIONS = /^(mp|size|acl|backup|quota|replicate|shared)$/;
const CARD_OPTIONS = /^(name|bridge|firewall|gw6?|hwaddr|ip6?|mtu|rate|tag|trunks|type)$/;

/**
 * The devices that the provider can read. One option that it does not know fails the read of them all, and it
 * looks only at the numbers below their count.
 */
function readable(config: Settings, family: string, known: RegExp): string[] {
  const keys = config.numbered(family);
  const isKnown = keys.every((key) => Object.keys(config.drive(key).options).every((name) => known.test(name)));
  return isKnown ? keys.filter((key) => numberOf(key) < keys.length) : [];
}

function mountOf(config: Settings, key: string): Fields {
  const mount = config.options(key);
  const volume = mount.text("volume") ?? "";
  return {
    key: String(numberOf(key)),
    slot: numberOf(key),
    mp: mount.text("mp"),
    storage: storageOf(volume),
    // Without the volume, an update would put a blank one in its place.
    volume,
    size: mount.text("size"),
    acl: mount.flag("acl"),
    backup: mount.flag("backup"),
    quota: mount.flag("quota"),
    replicate: mount.flag("replicate"),
    shared: mount.flag("shared"),
  };
}

function cardOf(card: Settings): Fields {
  card.skip("type");
  return {
    ...Object.fromEntries(
      ["name", "bridge", "hwaddr", "ip", "gw", "ip6", "gw6", "trunks"].map((name) => [name, card.text(name)]),
    ),
    tag: card.integer("tag"),
    firewall: card.flag("firewall"),
    mtu: card.integer("mtu"),
    rate: card.integer("rate"),
  };
}

function describe({ config, guest, ha, version, ignored }: Draft): Fields {
  // Version 2 reads no limit as 0, which a block cannot say.
  if (isBefore(version, "3.0.0") && !config.has("cores")) ignored.push("cores");
  const [root, features] = [config.options("rootfs"), config.options("features")];
  const flags = (options: Settings, names: readonly string[]): Fields =>
    Object.fromEntries(names.map((name) => [name, options.flag(name)]));
  return {
    hostname: config.text("hostname"),
    target_node: guest.node,
    vmid: guest.vmid,
    description: config.text("description"),
    tags: tagsOf(config).join(";"),
    pool: guest.pool,
    start: guest.status !== "stopped",
    ...flags(config, ["onboot", "template", "protection", "unprivileged", "console"]),
    startup: config.text("startup"),
    hastate: ha?.state,
    hagroup: ha?.group,
    ostype: config.text("ostype"),
    arch: config.text("arch") ?? "",
    cores: config.integer("cores"),
    cpulimit: config.integer("cpulimit"),
    cpuunits: config.integer("cpuunits"),
    memory: config.integer("memory"),
    swap: config.integer("swap") ?? 512,
    // The provider reads a mode that is not set as blank, and not as its own default.
    cmode: config.text("cmode") ?? "",
    tty: config.integer("tty"),
    searchdomain: config.text("searchdomain"),
    nameserver: config.text("nameserver"),
    hookscript: config.text("hookscript"),
    rootfs: block({
      storage: storageOf(root.text("volume") ?? "") ?? root.text("volume"),
      size: root.text("size") ?? "0G",
      ...flags(root, ["acl", "quota", "replicate", "ro", "shared"]),
    }),
    mountpoint: new Blocks(readable(config, "mp", MOUNT_OPTIONS).map((key) => mountOf(config, key))),
    network: new Blocks(readable(config, "net", CARD_OPTIONS).map((key) => cardOf(config.options(key)))),
    features: optionalBlock({
      ...flags(features, ["nesting", "keyctl", "fuse", "mknod"]),
      mount: features.text("mount"),
    }),
  };
}

export const telmateContainer: WritableType = {
  name: "proxmox_lxc",
  defaults: DEFAULTS,
  oldest: "2.9.14",
  since: {},
  creationOnly: /^(ostemplate|clone|clone_storage|password|ssh_public_keys|rootfs\[0\]\.storage)$/,
  identity: ({ vmid, node }) => ({ id: `${node}/lxc/${vmid}` }),
  describe,
};
