// Which entry of state each block means, after addresses have changed. It asks nothing and reads nothing.

import type { Instance } from "../hcl/configuration/instance.ts";
import { groupBy, unique } from "../support/collections.ts";
import { withoutKeys } from "../terraform/address.ts";
import type { ManagedGuest } from "./guests.ts";
import { compareGuests, type GuestDescription } from "./matching.ts";

export interface DescribedBlock extends GuestDescription {
  readonly instance: Instance;
}

export interface Entry extends ManagedGuest {
  /** The VMID under which its guest has been restored. */
  readonly restoredAs?: number | undefined;
}

export interface Pair<Block, Stored> {
  readonly block: Block;
  readonly entry: Stored;
  readonly evidence: string;
}

export interface Pairing<Block, Stored> {
  /** Each block fits this entry alone, and the entry this block alone. */
  readonly pairs: readonly Pair<Block, Stored>[];
  /** The other blocks that have a VMID, a name or a MAC address in common with entries, and those entries. */
  readonly doubts: ReadonlyMap<Block, readonly Stored[]>;
}

/** Undefined unless the block describes the entry's guest, and would not replace it for its VMID. */
function evidenceOf(block: GuestDescription, { stored, type, restoredAs }: Entry): string | undefined {
  const vmid = block.vmid === restoredAs && restoredAs ? restoredAs : stored.vmid;
  if (block.vmid && block.vmid !== vmid) return undefined;
  const { verdict, evidence } = compareGuests(block, { ...stored, vmid, kind: type.kind });
  const hasOnlyVmid = verdict === "unknown" && !!block.vmid && !(block.name && stored.name);
  return verdict === "same" || hasOnlyVmid ? evidence : undefined;
}

function marksOf({ vmid, name, uuid, macs = [] }: Omit<GuestDescription, "kind">): (string | number)[] {
  return [vmid, name && `name ${name.toLowerCase()}`, uuid, ...macs].flatMap((mark) => mark || []);
}

/** A guest that is renamed in place leaves its name to a successor in another block, and stays where it is. */
function mayLeave({ instance }: Entry, block: DescribedBlock): boolean {
  return !instance || !!block.vmid || withoutKeys(instance.address) === withoutKeys(block.instance.address);
}

/** Pairs the blocks and the entries of one cluster, apart from those that describe each other already. */
export function pairBlocks<Block extends DescribedBlock, Stored extends Entry>(
  blocks: readonly Block[],
  entries: readonly Stored[],
): Pairing<Block, Stored> {
  const byInstance = new Map(blocks.map((block) => [block.instance.address, block]));
  const isSettled = (entry: Stored): boolean => {
    const own = entry.instance && byInstance.get(entry.instance.address);
    return !!entry.instance && (!own || marksOf(own).length === 0 || !!evidenceOf(own, entry));
  };
  const settled = new Set(entries.filter(isSettled));
  const taken = new Set([...settled].map(({ instance }) => instance?.address));
  const marked = entries.flatMap((entry) =>
    settled.has(entry) ? [] : [...marksOf(entry.stored), entry.restoredAs].map((mark) => ({ mark, entry })),
  );
  const byMark = groupBy(marked, ({ mark }) => mark);
  const alike = blocks
    .filter(({ instance }) => !taken.has(instance.address))
    .map((block) => {
      const all = unique(marksOf(block).flatMap((mark) => byMark.get(mark)?.map(({ entry }) => entry) ?? []));
      const others = all.filter(({ instance }) => instance?.address !== block.instance.address);
      return [block, others.filter((entry) => entry.type.kind === block.kind && mayLeave(entry, block))] as const;
    });
  const fitting = alike.flatMap(([block, candidates]) =>
    candidates.flatMap((entry) => {
      const evidence = evidenceOf(block, entry);
      return evidence ? { block, entry, evidence } : [];
    }),
  );
  const [perBlock, perEntry] = [groupBy(fitting, ({ block }) => block), groupBy(fitting, ({ entry }) => entry)];
  const pairs = fitting.filter(
    ({ block, entry }) => perBlock.get(block)?.length === 1 && perEntry.get(entry)?.length === 1,
  );
  const paired = new Set<Block | Stored>(pairs.flatMap(({ block, entry }) => [block, entry]));
  const doubts = alike.flatMap(([block, candidates]) => {
    const left = candidates.filter((entry) => !paired.has(entry));
    return paired.has(block) || left.length === 0 ? [] : [[block, left] as const];
  });
  return { pairs, doubts: new Map(doubts) };
}
