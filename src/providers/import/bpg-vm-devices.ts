import { numberOf } from "../../pve/drives.ts";
import { orUnreadable } from "./bpg-shared.ts";
import { cardOf } from "./common.ts";
import { Blocks, block, type Fields, optionalBlock } from "./fields.ts";
import type { Draft } from "./importer.ts";
import { isGapless, type Settings } from "./settings.ts";

const MODELS = /^(virtio|e1000e?|rtl8139|vmxnet3)=/;

/** Without any block the provider leaves the cards alone, which is the only way to keep a gap or another model. */
export function cardsOf({ config, ignored }: Draft): Blocks | undefined {
  const keys = config.numbered("net");
  // The provider takes a gap for a change in every plan, and then announces new addresses too.
  if (!isGapless(keys)) ignored.push("network_device", "ipv4_addresses", "ipv6_addresses", "network_interface_names");
  if (!isGapless(keys) || !keys.every((key) => MODELS.test(config.peek(key) ?? ""))) return undefined;
  return new Blocks(
    keys.map((key) => {
      const card = config.options(key);
      const { model, mac } = cardOf(card);
      return {
        bridge: card.text("bridge") ?? "",
        model,
        mac_address: mac,
        vlan_id: card.integer("tag"),
        trunks: card.matching("trunks", /^[\d;]+$/),
        firewall: card.flag("firewall"),
        disconnected: card.flag("link_down"),
        mtu: card.integer("mtu"),
        queues: card.integer("queues"),
        rate_limit: card.number("rate"),
      };
    }),
  );
}

function pciOf(config: Settings, key: string): Fields {
  const device = config.options(key, "host");
  return {
    device: key,
    id: device.text("host"),
    mapping: device.text("mapping"),
    mdev: device.text("mdev"),
    pcie: device.flag("pcie"),
    rombar: device.flag("rombar") ?? true,
    rom_file: device.text("romfile"),
    xvga: device.flag("x-vga"),
  };
}

function usbOf(config: Settings, key: string): Fields {
  const device = config.options(key, "host");
  return { host: device.text("host"), mapping: device.text("mapping"), usb3: device.flag("usb3") };
}

function shareOf(config: Settings, key: string): Fields {
  const share = config.options(key, "dirid");
  const hasAcl = share.flag("expose-acl");
  return {
    mapping: share.text("dirid"),
    cache: share.text("cache"),
    direct_io: share.flag("direct-io"),
    expose_acl: hasAcl,
    expose_xattr: share.flag("expose-xattr") ?? hasAcl,
  };
}

function serialsOf({ config, ignored }: Draft): Blocks | undefined {
  const keys = config.numbered("serial");
  if (isGapless(keys)) return new Blocks(keys.map((key) => ({ device: config.text(key) })));
  ignored.push("serial_device");
  return undefined;
}

/** The provider reads only the nodes that are bound to nodes of the host. */
function numaOf(draft: Draft): Blocks {
  const { config } = draft;
  const keys = config.numbered("numa").filter((key) => config.drive(key).options.hostnodes);
  return new Blocks(
    keys.map((key, index) => {
      const node = config.options(key);
      return {
        device: key,
        cpus: node.text("cpus"),
        memory: node.integer("memory"),
        hostnodes: node.text("hostnodes"),
        policy: orUnreadable(draft, `numa[${index}].policy`, node.text("policy")),
      };
    }),
  );
}

export function devicesOf(draft: Draft): Fields {
  const { config } = draft;
  const single = (key: string, bareName: string, fieldsOf: (options: Settings) => Fields): Blocks | undefined =>
    config.has(key) ? block(fieldsOf(config.options(key, bareName))) : undefined;
  const display = config.options("vga", "type");
  return {
    numa: numaOf(draft),
    hostpci: new Blocks(config.numbered("hostpci").map((key) => pciOf(config, key))),
    usb: new Blocks(config.numbered("usb").flatMap((key) => (numberOf(key) < 4 ? [usbOf(config, key)] : []))),
    virtiofs: new Blocks(config.numbered("virtiofs").map((key) => shareOf(config, key))),
    serial_device: serialsOf(draft),
    vga: optionalBlock({
      type: config.has("vga") ? orUnreadable(draft, "vga[0].type", display.text("type")) : undefined,
      memory: display.integer("memory"),
      clipboard: display.text("clipboard"),
    }),
    audio_device: single("audio0", "device", (audio) => ({
      device: audio.text("device"),
      driver: orUnreadable(draft, "audio_device[0].driver", audio.text("driver")),
    })),
    rng: single("rng0", "source", (rng) => ({
      source: rng.text("source"),
      max_bytes: rng.integer("max_bytes"),
      period: rng.integer("period"),
    })),
    watchdog: single("watchdog", "model", (watchdog) => ({
      enabled: true,
      model: watchdog.text("model"),
      action: watchdog.text("action"),
    })),
    amd_sev: single("amd-sev", "type", (sev) => ({
      type: sev.text("type"),
      allow_smt: sev.flag("allow-smt") ?? false,
      kernel_hashes: sev.flag("kernel-hashes"),
      no_debug: sev.flag("no-debug"),
      no_key_sharing: sev.flag("no-key-sharing"),
    })),
  };
}
