// `disk[1]` names a position, so what holds it means another block once one before it comes or goes.
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import { type Difference, type Snapshot, subjectOf } from "../../hcl/configuration/snapshot.ts";
import { same, unknownsBehind } from "../../hcl/evaluate/fingerprint.ts";
import { inLifecycle, pathOf } from "../../hcl/syntax/walk.ts";
import { map, type Value } from "../../hcl/values.ts";

function blocksIn(values: ReadonlyMap<string, Value> | undefined, type: string): Value[] {
  const blocks: Value[] = [];
  while (values?.has(`${type}[${blocks.length}]`)) {
    const prefix = `${type}[${blocks.length}].`;
    const own = [...values].filter(([name]) => name.startsWith(prefix));
    blocks.push(map(own.map(([name, value]) => [name.slice(prefix.length), value])));
  }
  return blocks;
}

/** A position that only loses its own block, or only gains a new one, has not shifted. */
function hasShifted(before: readonly Value[], after: readonly Value[], index: number): boolean {
  const [old, now] = [before[index], after[index]];
  if (old && now) return !same(old, now);
  return after.some((each) => old && same(each, old)) || before.some((each) => now && same(each, now));
}

/** What refers by position to a nested block that the differences put elsewhere; each completes "it would …". */
export function shiftedPositions(
  { instances }: Configuration,
  before: Snapshot,
  after: Snapshot,
  found: readonly Difference[],
): { address: string; effect: string }[] {
  return found.flatMap(({ address, argument = "" }) => {
    const [instance, type] = [instances.get(address), /^([\w-]+)\[\d+\]$/.exec(argument)?.[1]];
    if (!instance || !type) return [];
    const [old, now] = [blocksIn(before.get(address), type), blocksIn(after.get(address), type)];
    const ignored = inLifecycle(instance.body, "ignore_changes");
    const ignoredPaths = ignored?.kind === "tuple" ? ignored.items.map(pathOf) : [];
    const holdersOf = (index: number): string[] => {
      const prefix = `${type}[${index}].`;
      const holders = ignoredPaths.some((path) => path?.[0] === type && path[1] === index) ? ["ignore_changes"] : [];
      if (![...instance.read].some((name) => name.startsWith(prefix))) return holders;
      for (const [reader, values] of before) {
        for (const [name, value] of values) {
          const reads = unknownsBehind(value).some(({ label }) => label.startsWith(`${address}.${prefix}`));
          if (reads) holders.push(subjectOf({ address: reader, argument: name, kind: "changes" }));
        }
      }
      return holders;
    };
    return [...(old.length > now.length ? old : now).keys()]
      .filter((index) => hasShifted(old, now, index))
      .flatMap((index) =>
        holdersOf(index).map((holder) => ({
          address,
          effect: `make ${type}[${index}] of ${address} another block, although ${holder} names that position`,
        })),
      );
  });
}
