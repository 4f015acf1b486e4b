import { type Drive, familyOf, flagOf, numberOf, parseDrive } from "../../pve/drives.ts";
import { remember } from "../../support/collections.ts";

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

  text(key: string): string | undefined {
    this.unread.delete(key);
    return this.values[key];
  }

  /** Undefined, and still unread, unless the value is one that the provider accepts. */
  matching(key: string, accepted: RegExp): string | undefined {
    return accepted.test(this.values[key] ?? "") ? this.text(key) : undefined;
  }

  number(key: string): number | undefined {
    const text = this.matching(key, /^\d+(\.\d+)?$/);
    return text === undefined ? undefined : Number(text);
  }

  integer(key: string): number | undefined {
    return Number.isInteger(Number(this.values[key])) ? this.number(key) : undefined;
  }

  flag(key: string): boolean | undefined {
    this.unread.delete(key);
    return flagOf({ volume: "", options: this.values }, key);
  }

  list(key: string, separator: string | RegExp = ";"): string[] | undefined {
    return this.text(key)?.split(separator).filter(Boolean);
  }

  /** For what PVE keeps for itself, and what another setting implies. */
  skip(...keys: readonly string[]): void {
    for (const key of keys) this.unread.delete(key);
  }

  /** The options of a value such as `host,flags=+aes`. `bareName` is the one that may be written without its name. */
  options(key: string, bareName = "volume"): Settings {
    this.unread.delete(key);
    return remember(this.parts, key, () => {
      const { volume, options } = this.drive(key);
      return new Settings(volume ? { [bareName]: volume, ...options } : options);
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

  /** The names of what was not read, such as `localtime` or `wwn of scsi0`. Values are left out, as one may be a secret. */
  rest(): string[] {
    const options = [...this.parts].flatMap(([key, part]) => part.rest().map((name) => `${name} of ${key}`));
    return [...[...this.unread].sort(), ...options.sort()];
  }
}

/** Whether numbered keys start at 0 and skip no number, as a list of blocks requires. */
export function isGapless(keys: readonly string[]): boolean {
  return keys.every((key, index) => numberOf(key) === index);
}
