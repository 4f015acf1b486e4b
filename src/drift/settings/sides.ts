// The three-way rule for a guest's settings, with the cases in which state does not know what the guest had.
import { type Pair, sameValue, UNKNOWN } from "../../providers/compare.ts";
import { type ChangedSide, changedSide } from "../three-way.ts";
import { hasPassword } from "./shown.ts";

/** `unknown` means that state and the guest differ, and that the configuration cannot be evaluated. */
export type SettingSide = ChangedSide | "unknown";

/** State beside the guest. */
export class StoredPairs {
  private readonly byName: ReadonlyMap<string, Pair>;

  constructor(private readonly pairs: readonly Pair[]) {
    this.byName = new Map(pairs.map((pair) => [pair.name, pair]));
  }

  named(name: string): Pair | undefined {
    return this.byName.get(name);
  }

  /** Whether state has all of a key as the guest has it. */
  agreesOn(key: string): boolean {
    return this.pairs.every((pair) => pair.key !== key || pair.agrees);
  }

  /** The keys of the devices that state has. */
  get devices(): string[] {
    return this.pairs.flatMap(({ place }) => (place?.values && place.key) || place?.parent?.key || []);
  }
}

function isSame({ field, meant }: Pair, other: Pair | undefined): boolean {
  return !!field && !!other && sameValue(field, meant, other.meant);
}

/** For a device that the guest has lost: whether the owner has left its block as it was applied. */
function isUnedited(configured: Pair, stored: Pair): boolean {
  const applied = new Map(stored.place?.pairs().map((pair) => [pair.name, pair]));
  const written = configured.place?.pairs() ?? [];
  return written.every((pair) => pair.left || pair.given === UNKNOWN || isSame(pair, applied.get(pair.name)));
}

function deviceSide(configured: Pair, stored: Pair | undefined, all: StoredPairs): ChangedSide {
  const [isWritten, isStored] = [!!configured.given, !!stored?.given];
  // Taking a device away on one side conflicts with changing it on the other.
  return changedSide({
    configuredIsLive: configured.matches,
    configuredIsStored: isWritten === isStored && (!isWritten || !stored || isUnedited(configured, stored)),
    storedIsLive: isStored === configured.isFound && (isWritten || !isStored || all.agreesOn(configured.key)),
  });
}

/** Where the provider has never read the setting, whatever the configuration says is the owner's and new. */
function unreadSide({ matches, given, place }: Pair): ChangedSide {
  if (!matches) return "configuration";
  // In state, the block would keep the apply from sending its password.
  return given === undefined || hasPassword((place?.parent ?? place)?.values) ? "none" : "state";
}

export function sideOf(configured: Pair, all: StoredPairs): SettingSide {
  const { left, given, matches, field, isExpressible } = configured;
  const stored = all.named(configured.name);
  const isUnread = !!stored?.left && stored.left !== "computed";
  if (left === "computed" || (left && given === undefined && (!stored || isUnread))) return "none";
  if (given === UNKNOWN) return (stored?.agrees ?? true) ? "none" : "unknown";
  // State has whatever the provider made of such a value.
  if (matches && !isExpressible) return "none";
  if (isUnread && !left) return unreadSide(configured);
  if (!field) return deviceSide(configured, stored, all);
  // State lacks the device, or has the setting under another name.
  if (!stored) return matches ? "none" : all.agreesOn(configured.key) ? "configuration" : "conflict";
  return changedSide({
    configuredIsLive: matches,
    configuredIsStored: isSame(configured, stored),
    storedIsLive: stored.matches,
  });
}
