// Which of a guest's devices each block of a list means.
import { familyOf, numberOf } from "../pve/drives.ts";
import type { JsonObject } from "../terraform/state.ts";
import { textIn } from "./attributes.ts";
import type { Block } from "./schema.ts";
import type { Settings } from "./settings.ts";

/**
 * The PVE key of each block. Where a block gives no number, a name counts for more than its position.
 * @param readable The keys that the provider reads into blocks, in order.
 */
export function keysOfBlocks(
  { key, family = "", numberedBy, namedBy }: Block,
  blocks: readonly JsonObject[],
  readable: readonly string[],
  config: Settings,
): string[] {
  if (key) return blocks.slice(0, 1).map(() => key);
  const known = blocks.map((block) => {
    const number = numberedBy && textIn(block[numberedBy]);
    if (number) return familyOf(number) ? number : family + number;
    const name = namedBy && textIn(block[namedBy]);
    return name ? config.numbered(family).find((each) => config.options(each).peek(namedBy) === name) : undefined;
  });
  const taken = new Set(known);
  return known.map((found, index) => {
    if (found) return found;
    let own = (blocks.length === readable.length && readable[index]) || family + index;
    // Its own position belongs to another block, so it means a device that the guest does not have.
    for (let number = 0; taken.has(own); number++) if (!config.has(family + number)) own = family + number;
    taken.add(own);
    return own;
  });
}

export function byNumber(one: string, other: string): number {
  return numberOf(one) - numberOf(other);
}
