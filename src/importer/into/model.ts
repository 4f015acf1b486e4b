// What a new entry starts from: as much of an existing one as the configuration cannot do without.
import { isDeepStrictEqual } from "node:util";
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import { takeSnapshot } from "../../hcl/configuration/snapshot.ts";
import { findUnknown, NULL, type Plain, toPlain } from "../../hcl/values.ts";
import type { GuestBlock } from "../../project/guests.ts";
import type { Guest } from "../../pve/cluster.ts";
import type { Element } from "../../rewrite/blocks/elements.ts";
import { UserError } from "../../support/errors.ts";
import { listed } from "../../support/text.ts";
import { isObject, type Json } from "../../terraform/state.ts";
import { type Entry, type Inventory, plainOf } from "./inventory.ts";

/** The key of an entry that is only tried out. It passes for a name and for a VMID. */
const TRIAL = "999999998";

export interface Model {
  readonly inventory: Inventory;
  /** The instance whose entry it comes from. Absent in an empty collection. */
  readonly from: string | undefined;
  /** What an entry gives. It says which type of guest, on which cluster. */
  readonly guest: GuestBlock;
  keyFor(guest: Guest): string;
  entryFor(key: string): Element;
  /** Whether all entries of the block agree on one of their attributes. */
  isCommon(name: string): boolean;
}

export function membersOf(entry: Plain | undefined): Readonly<Record<string, Plain>> {
  return isObject(entry as Json) ? (entry as Record<string, Plain>) : {};
}

/** The instance that an entry gives: by its key, or in a list by the attribute that `for` makes the key. */
function keyOf({ keys }: Inventory, entry: Entry): string | undefined {
  const plain = plainOf(entry);
  const own = entry.name === undefined ? [plain, ...Object.values(membersOf(plain))] : [entry.name];
  return own
    .filter((each) => typeof each !== "object")
    .map(String)
    .find((each) => keys.includes(each));
}

/** How many things would stop a plan. */
export function errorsIn(configuration: Configuration): number {
  const values = [...takeSnapshot(configuration)].flatMap(([address, own]) =>
    [...own.values()].filter(
      (value) => findUnknown(value)?.cause === "error" || (address.endsWith("(module)") && toPlain(value) === false),
    ),
  );
  return values.length;
}

function renamed(entry: Plain, old: string | undefined, key: string): Plain {
  const own = (value: Plain): Plain => {
    if (typeof value === "object" || String(value) !== old) return value;
    return typeof value === "number" ? Number(key) : key;
  };
  if (typeof entry !== "object") return own(entry);
  return Object.fromEntries(Object.entries(membersOf(entry)).map(([name, value]) => [name, own(value)]));
}

/** `name = "${each.key}.lan"` makes `web` the key of `web.lan`. */
function keyRule({ instance, type }: GuestBlock): Model["keyFor"] {
  const [vmid, name] = [type.vmidArgument, type.nameArgument].map((path) =>
    String(toPlain(instance.arguments().get(path) ?? NULL)),
  );
  const [before = "", after = ""] = name?.includes(TRIAL) ? name.split(TRIAL) : [];
  return (guest) => {
    if (vmid === TRIAL || !guest.name) return String(guest.vmid);
    const fits = guest.name.startsWith(before) && guest.name.endsWith(after);
    return (fits && guest.name.slice(before.length, guest.name.length - after.length)) || guest.name;
  };
}

function modelIn(inventory: Inventory, like: string | undefined): Model | undefined {
  const own = inventory.entries
    .map((entry) => ({ key: keyOf(inventory, entry), plain: plainOf(entry) }))
    .filter(({ key }) => key);
  const model = like === undefined ? own.at(-1) : own.find(({ key }) => key === like);
  if (like !== undefined && !model) return undefined;
  const trial = (entry: Plain): { guest: GuestBlock; errors: number } | undefined => {
    const { configuration } = inventory.extended([{ key: TRIAL, value: renamed(entry, model?.key, TRIAL) }]) ?? {};
    const [guest, ...more] = (configuration && inventory.guestsOf(configuration, [TRIAL])[0]) ?? [];
    return configuration && guest && more.length === 0 ? { guest, errors: errorsIn(configuration) } : undefined;
  };
  let entry = model?.plain ?? {};
  const whole = trial(entry);
  if (!whole) return undefined;
  // An entry that was chosen is followed in all that the cluster does not know.
  for (const name of like === undefined ? Object.keys(membersOf(entry)) : []) {
    const { [name]: _, ...rest } = membersOf(entry);
    const without = trial(rest);
    if (without && without.errors <= whole.errors && without.guest.type === whole.guest.type) entry = rest;
  }
  return {
    inventory,
    from: model?.key,
    guest: whole.guest,
    keyFor: keyRule(whole.guest),
    entryFor: (key) => ({ key, value: renamed(entry, model?.key, key) }),
    isCommon: (name) => own.every(({ plain }) => isDeepStrictEqual(membersOf(plain)[name], membersOf(entry)[name])),
  };
}

/** @param like The key of the entry to start from. By default it is the last. */
export function findModel(inventories: readonly Inventory[], like: string | undefined): Model {
  for (const inventory of inventories) {
    const model = modelIn(inventory, like);
    if (model) return model;
  }
  const [{ address, keys, at }] = inventories as [Inventory];
  if (like !== undefined && !keys.includes(like))
    throw new UserError(
      `--like ${like}: ${address} has no such key`,
      keys.length > 0 ? `It has ${listed(keys, 5)}.` : "Leave it out.",
    );
  throw new UserError(
    `a new entry here does not give ${address} exactly one more guest, under the entry's own key`,
    "Add the entry by hand, and attach the guest with --vmid and --to.",
    { at },
  );
}
