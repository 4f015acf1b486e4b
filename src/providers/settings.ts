import { type Drive, familyOf, isSlot, kindOf, numberOf, parseDrive, slotOrder } from "../pve/drives.ts";
import { remember } from "../support/collections.ts";

/** The option of each kind of key that PVE lets be written without its name. For a drive it is the volume. */
const BARE_OPTIONS: Readonly<Record<string, string>> = {
  agent: "enabled",
  "amd-sev": "type",
  audio: "device",
  cpu: "cputype",
  dev: "path",
  hostpci: "host",
  memory: "current",
  rng: "source",
  serial: "device",
  startup: "order",
  usb: "host",
  vga: "type",
  virtiofs: "dirid",
  watchdog: "model",
};

/** A guest's config, or the options in one of its values. It remembers what was read, so that the rest can be reported. */
export class Settings {
  private readonly unread: Set<string>;
  private readonly parts = new Map<string, Settings>();

  constructor(private readonly values: Readonly<Record<string, string>>) {
    this.unread = new Set(Object.keys(values));
  }

  has(key: string): boolean {
    return this.values[key] !== undefined;
  }

  /** A value that is only looked at, and still counts as unread. */
  peek(key: string): string | undefined {
    return this.values[key];
  }

  /** Undefined, and still unread, unless the value is one that the provider accepts. */
  text(key: string, accepted?: RegExp): string | undefined {
    if (accepted && !accepted.test(this.values[key] ?? "")) return undefined;
    this.unread.delete(key);
    return this.values[key];
  }

  /** For what PVE keeps for itself, and what another setting implies. */
  skip(...keys: readonly string[]): void {
    for (const key of keys) this.unread.delete(key);
  }

  /** The options of a value such as `host,flags=+aes`. */
  options(key: string): Settings {
    this.unread.delete(key);
    return remember(this.parts, key, () => {
      const { volume, options } = this.drive(key);
      return new Settings(volume ? { [BARE_OPTIONS[familyOf(key)] ?? "volume"]: volume, ...options } : options);
    });
  }

  /** Leaves the value unread. */
  drive(key: string): Drive {
    return parseDrive(this.values[key] ?? "");
  }

  /** `net0`, `net1` and so on, in order. */
  numbered(family: string): string[] {
    return Object.keys(this.values)
      .filter((key) => key !== family && familyOf(key) === family)
      .sort((a, b) => numberOf(a) - numberOf(b));
  }

  /** A VM's drives of these kinds, by bus and number. */
  slots(...kinds: readonly ReturnType<typeof kindOf>[]): string[] {
    return Object.keys(this.values)
      .filter((key) => isOnBus(key) && kinds.includes(kindOf(this.drive(key))))
      .sort(slotOrder);
  }

  /** The names of what was not read, such as `localtime` or `wwn of scsi0`. Values are left out, as one may be a secret. */
  rest(): string[] {
    const options = [...this.parts].flatMap(([key, part]) => part.rest().map((name) => `${name} of ${key}`));
    return [...[...this.unread].sort(), ...options.sort()];
  }
}

export function isOnBus(key: string): boolean {
  return isSlot(key) && /^(ide|sata|scsi|virtio)/.test(key);
}

/** Whether numbered keys start at 0 and skip no number, as a list of blocks requires. */
export function isGapless(keys: readonly string[]): boolean {
  return keys.every((key, index) => numberOf(key) === index);
}
