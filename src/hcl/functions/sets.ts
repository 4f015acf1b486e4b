import { COST, spend } from "../budget.ts";
import { unifyValues } from "../convert.ts";
import { fingerprint, toSet } from "../equality.ts";
import { list, type Value } from "../values.ts";
import { type Family, fixed, itemsOfAll, known, listOf, reject, variadic, whollyKnown } from "./builtin.ts";

function ofOneType(items: readonly Value[]): Value[] {
  return unifyValues(items) ?? reject("the elements of a set must have one type");
}

/** The members of the first set for which `keeps` holds, given whether each other set has them. */
function filterFirst(args: readonly Value[], keeps: (isInOthers: boolean[]) => boolean): Value {
  const sets = args.map((arg) => whollyKnown(listOf(arg)));
  const members = ofOneType(itemsOfAll(sets));
  const [first = [], ...rest] = sets.map((set) => members.splice(0, set.items.length));
  const others = rest.map((set) => new Set(set.map(fingerprint)));
  return toSet(first.filter((item) => keeps(others.map((other) => other.has(fingerprint(item))))));
}

function setproduct(args: readonly Value[]): Value {
  const factors = args.map(listOf);
  let rows: Value[][] = [[]];
  for (const factor of factors) {
    const items = ofOneType(factor.items);
    spend(rows.length * items.length * (COST.element + factors.length * COST.visit));
    rows = rows.flatMap((row) => items.map((item) => [...row, item]));
  }
  const tuples = rows.map((row) => list(row));
  return factors.some(({ flavour }) => flavour === "set") ? known(toSet(tuples)) : list(tuples, "list");
}

export const setFunctions: Family = {
  setintersection: variadic(1, (args) => filterFirst(args, (isInOthers) => isInOthers.every(Boolean))),
  setproduct: variadic(2, setproduct),
  setsubtract: fixed((from, taken) => filterFirst([from, taken], ([isTaken]) => !isTaken)),
  setunion: variadic(1, (args) => known(toSet(ofOneType(itemsOfAll(args.map(listOf)))))),
};
