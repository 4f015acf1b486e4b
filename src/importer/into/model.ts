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

/** @param names The attributes that hold the key. An entry that is no object is the key itself. */
function renamed(entry: Plain, names: readonly string[], key: string): Plain {
  const like = (value: Plain): Plain => (typeof value === "number" ? Number(key) : key);
  if (typeof entry !== "object") return names.length > 0 ? like(entry) : entry;
  const members = Object.entries(membersOf(entry));
  return Object.fromEntries(members.map(([name, value]) => [name, names.includes(name) ? like(value) : value]));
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
  const trial = (entry: Plain, names: readonly string[]): { guest: GuestBlock; errors: number } | undefined => {
    const { configuration } = inventory.extended([{ key: TRIAL, value: renamed(entry, names, TRIAL) }]) ?? {};
    const [guest, ...more] = (configuration && inventory.guestsOf(configuration, [TRIAL])[0]) ?? [];
    return configuration && guest && more.length === 0 ? { guest, errors: errorsIn(configuration) } : undefined;
  };
  let entry = model?.plain ?? {};
  // A role or a template may be named like the key by chance, so only what the key is made from follows it.
  const namesakes = Object.entries(typeof entry === "object" ? membersOf(entry) : { "": entry })
    .filter(([, value]) => String(value) === model?.key)
    .map(([name]) => name);
  const keyed = namesakes.filter(
    (name) =>
      !trial(
        entry,
        namesakes.filter((other) => other !== name),
      ),
  );
  const whole = trial(entry, keyed);
  if (!whole) return undefined;
  // An entry that was chosen is followed in all that the cluster does not know.
  for (const name of like === undefined ? Object.keys(membersOf(entry)) : []) {
    const { [name]: _, ...rest } = membersOf(entry);
    const without = trial(rest, keyed);
    if (without && without.errors <= whole.errors && without.guest.type === whole.guest.type) entry = rest;
  }
  return {
    inventory,
    from: model?.key,
    guest: whole.guest,
    keyFor: keyRule(whole.guest),
    entryFor: (key) => ({ key, value: renamed(entry, keyed, key) }),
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
