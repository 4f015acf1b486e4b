import { byteOrder } from "../support/text.ts";
import { COST, spend } from "./budget.ts";
import { blockedBy, findUnknown, isPrimitive, list, sortedEntries, type Value } from "./values.ts";

/** `==` for wholly known values: nothing is converted, so a list never equals a tuple. */
export function equal(a: Value, b: Value): boolean {
  spend(COST.visit + (a.kind === "string" ? a.value.length * COST.character : 0));
  if (isPrimitive(a)) return isPrimitive(b) && a.value === b.value;
  const same = (mine: Value, theirs: Value | undefined): boolean => theirs !== undefined && equal(mine, theirs);
  if (a.kind === "list" && b.kind === "list") {
    if (a.flavour !== b.flavour || a.items.length !== b.items.length) return false;
    return a.items.every((item, index) => same(item, b.items[index]));
  }
  if (a.kind !== "map" || b.kind !== "map" || a.flavour !== b.flavour || a.entries.size !== b.entries.size)
    return false;
  return [...a.entries].every(([key, item]) => same(item, b.entries.get(key)));
}

/** Quoted strings never contain it. */
const UNKNOWN_MARK = "\0";

/** Equal for equal values of one type. Terraform orders a set of collections by this text. */
export function fingerprint(value: Value): string {
  const print = describe(value);
  spend(COST.expression + print.length * COST.character);
  return print;
}

function describe(value: Value): string {
  switch (value.kind) {
    case "unknown":
      return UNKNOWN_MARK;
    case "null":
      return "~";
    case "bool":
      return value.value ? "T" : "F";
    case "list": {
      const items = value.items.map((item) => `${fingerprint(item)};`).join("");
      return value.flavour === "tuple" ? `<${items}>` : `[${items}]`;
    }
    case "map": {
      const items = sortedEntries(value).map(([key, item]) => `${JSON.stringify(key)}:${fingerprint(item)};`);
      return value.flavour === "object" ? `<${items.join("")}>` : `{${items.join("")}}`;
    }
    default:
      return JSON.stringify(value.value);
  }
}

interface Member {
  readonly item: Value;
  readonly print: string;
}

/** A set of items that have one type. It is unknown if an unknown part could change its size or order. */
export function toSet(items: readonly Value[]): Value {
  const sorted = items.map((item) => ({ item, print: fingerprint(item) })).sort(setOrder);
  const members: Member[] = [];
  for (const member of sorted) {
    const previous = members.at(-1);
    const blocker = previous && (findUnknown(previous.item) ?? findUnknown(member.item));
    if (blocker && !differBeforeUnknown(previous.print, member.print)) return blockedBy(blocker, "toset", items);
    if (previous?.print !== member.print) members.push(member);
  }
  return list(
    members.map((member) => member.item),
    "set",
  );
}

function setOrder({ item: a, print: printA }: Member, { item: b, print: printB }: Member): number {
  if (a.kind === "string" && b.kind === "string") return byteOrder(a.value, b.value);
  return a.kind === "number" && b.kind === "number" ? a.value - b.value : byteOrder(printA, printB);
}

function differBeforeUnknown(a: string, b: string): boolean {
  const [knownA = "", knownB = ""] = [a, b].map((print) => print.split(UNKNOWN_MARK, 1)[0]);
  return !knownA.startsWith(knownB) && !knownB.startsWith(knownA);
}
