import { formatOf, kindOf, storageOf } from "../../pve/drives.ts";
import { GIB, parseSize } from "../../pve/sizes.ts";
import { addressesOf, dnsOf, orUnreadable } from "./bpg-shared.ts";
import { slotsOf, sshKeysOf } from "./common.ts";
import { Blocks, block, type Fields } from "./fields.ts";
import type { Draft } from "./importer.ts";
import type { Settings } from "./settings.ts";

const SPEEDS = {
  read: "mbps_rd",
  read_burstable: "mbps_rd_max",
  write: "mbps_wr",
  write_burstable: "mbps_wr_max",
  iops_read: "iops_rd",
  iops_read_burstable: "iops_rd_max",
  iops_write: "iops_wr",
  iops_write_burstable: "iops_wr_max",
};

/** The options of a drive whose volume is accounted for. */
function optionsOf(config: Settings, slot: string): Settings {
  const options = config.options(slot);
  options.skip("volume", "size", "format", "media");
  return options;
}

function diskOf(draft: Draft, slot: string, index: number): Fields {
  const [drive, options] = [draft.config.drive(slot), optionsOf(draft.config, slot)];
  const isOnHost = kindOf(drive) === "host";
  // The provider splits at the first colon, even in a path on the host.
  const colon = drive.volume.indexOf(":");
  const gibibytes = Math.floor((parseSize(drive.options.size) ?? 0) / GIB);
  const speeds = Object.entries(SPEEDS).filter(([, option]) => options.has(option));
  return {
    interface: slot,
    datastore_id: drive.volume.slice(0, Math.max(colon, 0)),
    path_in_datastore: isOnHost ? drive.volume.slice(colon + 1) : undefined,
    size: orUnreadable(draft, `disk[${index}].size`, gibibytes || undefined, 1),
    file_format: formatOf(drive) === "raw" ? undefined : formatOf(drive),
    aio: options.text("aio"),
    backup: options.flag("backup"),
    cache: options.text("cache"),
    discard: options.text("discard"),
    iothread: options.flag("iothread"),
    queues: options.integer("queues"),
    replicate: options.flag("replicate"),
    serial: options.text("serial"),
    ssd: options.flag("ssd"),
    speed:
      speeds.length > 0
        ? block(Object.fromEntries(speeds.map(([name, option]) => [name, options.integer(option)])))
        : undefined,
  };
}

/** An import reads whatever is in `ide3` as the CD-ROM drive, and no other. */
function cdromOf({ config, ignored, writesStateDirectly }: Draft): Blocks | undefined {
  const drives = slotsOf(config, "cdrom").filter((slot) => /^(ide|sata)|^scsi(\d|1[0-3])$/.test(slot));
  const slot = drives.includes("ide3") ? "ide3" : drives[0];
  const isReadBack = slot ? slot === "ide3" || writesStateDirectly : !config.has("ide3");
  if (!isReadBack) ignored.push("cdrom");
  if (!slot) return undefined;
  optionsOf(config, slot);
  return block({ interface: slot, file_id: config.drive(slot).volume });
}

/** An import skips these two while they have the provider's defaults, and declaring them then puts blank ones in their place. */
function firmwareOf({ config, ignored, writesStateDirectly }: Draft): Fields {
  const declare = (name: string, slot: string, fields: Fields, isDefault: boolean): Fields => {
    const datastore = storageOf(config.drive(slot).volume);
    if (!datastore) return {};
    if (isDefault && datastore === "local-lvm" && !writesStateDirectly) ignored.push(name);
    return { [name]: block({ datastore_id: datastore, ...fields }) };
  };
  const [efi, tpm] = [optionsOf(config, "efidisk0"), optionsOf(config, "tpmstate0")];
  const [format, type, hasKeys] = [
    formatOf(config.drive("efidisk0")),
    efi.text("efitype") ?? "2m",
    efi.flag("pre-enrolled-keys"),
  ];
  const version = tpm.text("version") ?? "v2.0";
  return {
    ...declare(
      "efi_disk",
      "efidisk0",
      { file_format: format === "raw" ? undefined : format, type, pre_enrolled_keys: hasKeys },
      // A written `pre-enrolled-keys=0` is never taken for the default.
      format === "raw" && type === "2m" && hasKeys === undefined,
    ),
    ...declare("tpm_state", "tpmstate0", { version }, version === "v2.0"),
  };
}

export function drivesOf(draft: Draft): Fields {
  return {
    ...firmwareOf(draft),
    disk: new Blocks(slotsOf(draft.config, "volume", "host").map((slot, index) => diskOf(draft, slot, index))),
    cdrom: cdromOf(draft),
  };
}

const MOST_ADDRESSES = 8;

export function cloudInitOf({ config, ignored }: Draft): Blocks | undefined {
  const [slot] = slotsOf(config, "cloudinit");
  const count = Number(config.numbered("ipconfig").at(-1)?.slice("ipconfig".length) ?? -1) + 1;
  const hasAccount = ["ciuser", "cipassword", "sshkeys"].some((key) => config.has(key));
  const hasOther = ["searchdomain", "nameserver", "cicustom", "citype", "ciupgrade"].some((key) => config.has(key));
  if (!slot && count === 0 && !hasAccount && !hasOther) return undefined;
  if (slot) optionsOf(config, slot);
  if (count > MOST_ADDRESSES) ignored.push("initialization[0].ip_config");
  const snippets = config.options("cicustom");
  return block({
    datastore_id: (slot && storageOf(config.drive(slot).volume)) ?? "",
    interface: slot,
    type: config.text("citype"),
    upgrade: config.flag("ciupgrade") === false ? false : undefined,
    user_data_file_id: snippets.text("user"),
    vendor_data_file_id: snippets.text("vendor"),
    network_data_file_id: snippets.text("network"),
    meta_data_file_id: snippets.text("meta"),
    dns: dnsOf(config),
    ip_config: new Blocks(
      Array.from({ length: Math.min(count, MOST_ADDRESSES) }, (_, index) =>
        addressesOf(config.options(`ipconfig${index}`)),
      ),
    ),
    user_account: hasAccount ? block({ username: config.text("ciuser"), keys: sshKeysOf(config) }) : undefined,
  });
}
