import { familyOf, formatOf, kindOf, numberOf, storageOf } from "../../pve/drives.ts";
import { formatSize, parseSize } from "../../pve/sizes.ts";
import { groupBy } from "../../support/collections.ts";
import { cardOf, slotsOf } from "./common.ts";
import { Blocks, block, type Fields, optionalBlock } from "./fields.ts";
import type { Draft } from "./importer.ts";
import type { Settings } from "./settings.ts";

function limitsOf(options: Settings): Fields {
  const entries = Object.entries({ r: "rd", wr: "wr" }).flatMap(([ours, theirs]) => [
    [`mbps_${ours}_concurrent`, options.number(`mbps_${theirs}`)],
    [`mbps_${ours}_burst`, options.number(`mbps_${theirs}_max`)],
    [`iops_${ours}_concurrent`, options.integer(`iops_${theirs}`)],
    [`iops_${ours}_burst`, options.integer(`iops_${theirs}_max`)],
    [`iops_${ours}_burst_length`, options.integer(`iops_${theirs}_max_length`)],
  ]);
  return Object.fromEntries(entries);
}

function diskOptionsOf(options: Settings, bus: string): Fields {
  const isParavirtual = bus === "scsi" || bus === "virtio";
  return {
    asyncio: options.text("aio"),
    backup: options.flag("backup"),
    cache: options.text("cache"),
    discard: options.text("discard") === "on",
    emulatessd: bus === "virtio" ? undefined : options.flag("ssd"),
    iothread: isParavirtual ? options.flag("iothread") : undefined,
    readonly: isParavirtual ? options.flag("ro") : undefined,
    replicate: options.flag("replicate") ?? true,
    serial: options.text("serial"),
    wwn: options.text("wwn"),
    ...limitsOf(options),
  };
}

function driveOf(config: Settings, slot: string): Fields {
  const [drive, options] = [config.drive(slot), config.options(slot)];
  const { volume } = drive;
  options.skip("volume", "size", "format", "media");
  switch (kindOf(drive)) {
    case "cloudinit":
      return { cloudinit: block({ storage: storageOf(volume) }) };
    case "cdrom":
      return { cdrom: block({ iso: storageOf(volume) && volume, passthrough: volume === "cdrom" }) };
    case "host":
      return { passthrough: block({ file: volume, ...diskOptionsOf(options, familyOf(slot)) }) };
    case "volume": {
      const place = {
        storage: storageOf(volume),
        size: formatSize(parseSize(drive.options.size) ?? 0),
        format: formatOf(drive),
      };
      return { disk: block({ ...place, ...diskOptionsOf(options, familyOf(slot)) }) };
    }
  }
}

/** Every slot is declared, since the provider detaches any that is not. */
export function drivesOf(config: Settings): Fields {
  const buses = [...groupBy(slotsOf(config, "volume", "host", "cdrom", "cloudinit"), familyOf)].map(([bus, slots]) => [
    bus,
    block(Object.fromEntries(slots.map((slot) => [slot, block(driveOf(config, slot))]))),
  ]);
  const firmware = (slot: string, fieldsOf: (options: Settings) => Fields): Blocks | undefined => {
    const storage = storageOf(config.drive(slot).volume);
    if (!storage) return undefined;
    config.options(slot).skip("volume", "size", "format");
    return block({ storage, ...fieldsOf(config.options(slot)) });
  };
  return {
    efidisk: firmware("efidisk0", (efi) => ({
      efitype: efi.text("efitype") ?? "2m",
      pre_enrolled_keys: efi.flag("pre-enrolled-keys"),
    })),
    tpm_state: firmware("tpmstate0", (tpm) => ({ version: tpm.text("version") ?? "v1.2" })),
    disks: optionalBlock(Object.fromEntries(buses)),
  };
}

export function cardsOf({ config, ignored }: Draft): Blocks {
  return new Blocks(
    config.numbered("net").map((key, index) => {
      const card = config.options(key);
      const { model, mac } = cardOf(card);
      // The provider reads a rate in another unit than it writes one.
      if (card.has("rate")) ignored.push(`network[${index}].rate`);
      return {
        id: numberOf(key),
        model,
        bridge: card.text("bridge") ?? "",
        macaddr: mac,
        tag: card.integer("tag"),
        firewall: card.flag("firewall"),
        link_down: card.flag("link_down"),
        mtu: card.integer("mtu"),
        queues: card.integer("queues"),
        rate: card.integer("rate"),
      };
    }),
  );
}

function pciOf(device: Settings): Fields {
  return {
    raw_id: device.text("host"),
    mapping_id: device.text("mapping"),
    mdev: device.text("mdev"),
    pcie: device.flag("pcie"),
    primary_gpu: device.flag("x-vga"),
    rombar: device.flag("rombar"),
    vendor_id: device.text("vendor-id"),
    device_id: device.text("device-id"),
    sub_vendor_id: device.text("sub-vendor-id"),
    sub_device_id: device.text("sub-device-id"),
  };
}

/** A device with none of the three ids is a SPICE port. */
function usbOf(device: Settings): Fields {
  device.matching("host", /^spice$/i);
  return {
    device_id: device.matching("host", /:/),
    port_id: device.matching("host", /^\d+-/),
    mapping_id: device.text("mapping"),
    usb3: device.flag("usb3"),
  };
}

export function devicesOf(config: Settings): Fields {
  const numbered = (keys: readonly string[], fieldsOf: (device: Settings) => Fields): Blocks =>
    new Blocks(keys.map((key) => ({ id: numberOf(key), ...fieldsOf(config.options(key, "host")) })));
  const [display, rng] = [config.options("vga", "type"), config.options("rng0", "source")];
  return {
    pci: numbered(config.numbered("hostpci"), pciOf),
    usb: numbered(
      config.numbered("usb").filter((key) => numberOf(key) < 5),
      usbOf,
    ),
    serial: numbered(config.numbered("serial"), (port) => ({ type: port.text("host") })),
    vga: optionalBlock({ type: display.text("type"), memory: display.integer("memory") }),
    rng: config.has("rng0")
      ? block({ source: rng.text("source"), limit: rng.integer("max_bytes") ?? 0, period: rng.integer("period") })
      : undefined,
  };
}
