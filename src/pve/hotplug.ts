// Which changes a running VM takes at once. PVE leaves the rest pending until the VM is next started.
import { splitList } from "./cluster.ts";
import { familyOf, isSlot, parseDrive } from "./drives.ts";

type Config = Readonly<Record<string, string>>;

/** A write that differs from what is in force under one key. */
export interface ConfigChange {
  readonly key: string;
  /** The new text, where it is known. */
  readonly value?: string | undefined;
  /** Of a device that stays, the options that change. Undefined if it is added, removed or exchanged. */
  readonly options?: readonly string[] | undefined;
}

const ALWAYS =
  /^(name|description|tags|onboot|startup|protection|hookscript|shares|cpulimit|cpuunits|ci[a-z]+|ipconfig\d+|nameserver|searchdomain|sshkeys)$/;
/** QEMU is given these when it opens a drive. */
export const FIXED_DRIVE_OPTIONS = ["aio", "cache", "discard", "iothread", "product", "queues", "ro", "ssd", "vendor"];
/** The rest are set on the host's side of a card, which needs no hot-plug. */
const GUEST_CARD_OPTIONS = ["model", "macaddr", "queues", "mtu"];

/** Whether a VM's `hotplug` setting has a feature, such as `disk`. */
export function hotplugs(setting: string | undefined, feature: string): boolean {
  return splitList(!setting || setting === "1" ? "network,disk,usb" : setting).includes(feature);
}

function agentOf(text: string): string {
  const { volume, options } = parseDrive(text);
  const { enabled = volume, fstrim_cloned_disks: _, ...rest } = options;
  return JSON.stringify([enabled, Object.entries(rest).sort()]);
}

export function isHotPlugged(config: Config, { key, value, options }: ConfigChange): boolean {
  const [old, has] = [config[key], (feature: string): boolean => hotplugs(config.hotplug, feature)];
  if (ALWAYS.test(key)) return true;
  if (isSlot(key)) {
    if (/^(efidisk|tpmstate)/.test(key)) return false;
    return options
      ? !options.some((name) => FIXED_DRIVE_OPTIONS.includes(name))
      : /^(scsi|virtio)/.test(key) && has("disk");
  }
  switch (familyOf(key)) {
    case "agent":
      return !!old && old !== "0" && value !== undefined && agentOf(old) === agentOf(value);
    case "balloon":
      return value !== undefined && (old === "0") === (value === "0");
    case "hotplug":
      return value !== undefined && !/cpu|memory/.test(`${old} ${value}`);
    case "memory":
      return has("memory");
    case "net":
      return has("network") || !!options?.every((name) => !GUEST_CARD_OPTIONS.includes(name));
    case "tablet":
      return has("usb");
    case "usb":
      // It also takes machine version 7.1, which a VM has unless it is pinned to an older one.
      return (
        has("usb") && /^(l26|win(8|1\d))$/.test(config.ostype ?? "") && !/-([1-6]\.|7\.0)/.test(config.machine ?? "")
      );
    case "vcpus":
      return has("cpu");
    default:
      return false;
  }
}
