// The one place that decides whether two things are the same guest. It asks nothing and reads nothing.

import type { Cluster, Guest } from "../pve/cluster.ts";
import { groupBy, remember } from "../support/collections.ts";
import { listed } from "../support/text.ts";

/** What a block, a state entry, a plan or the cluster says about a guest. */
export interface GuestDescription {
  readonly kind: Guest["type"];
  readonly vmid?: number | undefined;
  readonly name?: string | undefined;
  /** Both in lower case. They outlive a rename, a move and a restore, and a clone gets its own. */
  readonly uuid?: string | undefined;
  readonly macs?: readonly string[] | undefined;
}

export interface Comparison {
  readonly verdict: "same" | "other" | "unknown";
  /** What decided. A VMID and a name can both be given again, so `label` is weaker than the rest. */
  readonly by: "kind" | "uuid" | "mac" | "label";
  /** A clause about the second guest, such as "it has the same UUID". */
  readonly evidence: string;
}

export function kindName(kind: Guest["type"]): string {
  return kind === "lxc" ? "container" : "VM";
}

/** `101 (web) on ash`, for each. */
export function describeGuests(guests: readonly Guest[]): string {
  return listed(
    guests.map(({ vmid, name, node }) => `${vmid}${name ? ` (${name})` : ""} on ${node}`),
    10,
  );
}

export function descriptionOf({ type, vmid, name }: Guest): GuestDescription {
  return { kind: type, vmid, name };
}

function compareLabels(first: GuestDescription, second: GuestDescription): Omit<Comparison, "by"> {
  const vmids = first.vmid && second.vmid ? first.vmid === second.vmid : undefined;
  const names = first.name && second.name ? first.name.toLowerCase() === second.name.toLowerCase() : undefined;
  const renamed = `is named "${second.name}", not "${first.name}"`;
  if (vmids && names) return { verdict: "same", evidence: "it has the same VMID and name" };
  if (vmids) return { verdict: "unknown", evidence: names === false ? `it ${renamed}` : "it has the same VMID" };
  if (names) return { verdict: vmids === false ? "unknown" : "same", evidence: "it has the same name" };
  if (names === false) return { verdict: "other", evidence: `it ${renamed}` };
  if (vmids === false) return { verdict: "other", evidence: "it has another VMID" };
  return { verdict: "unknown", evidence: "neither a VMID nor a name can be compared" };
}

/** The kind decides first, then the UUID, then the MAC addresses, and last the VMID and the name together. */
export function compareGuests(first: GuestDescription, second: GuestDescription): Comparison {
  if (first.kind !== second.kind) return { verdict: "other", by: "kind", evidence: `it is a ${kindName(second.kind)}` };
  const byMark = (by: "uuid" | "mac", word: string, isSame: boolean): Comparison => ({
    verdict: isSame ? "same" : "other",
    by,
    evidence: `it has ${isSame ? "the same" : "another"} ${word}`,
  });
  if (first.uuid && second.uuid) return byMark("uuid", "UUID", first.uuid === second.uuid);
  if (!first.macs?.length || !second.macs?.length) return { by: "label", ...compareLabels(first, second) };
  const shared = first.macs.some((mac) => second.macs?.includes(mac));
  return byMark("mac", "MAC address", shared);
}

const byName = new WeakMap<Cluster, Map<string | undefined, Guest[]>>();

/** Whatever their case and kind. Without a name, those whose names the cluster has lost. */
export function guestsNamed(cluster: Cluster, name: string | undefined): readonly Guest[] {
  const index = remember(byName, cluster, () => groupBy(cluster.guests.values(), (each) => each.name?.toLowerCase()));
  return index.get(name?.toLowerCase()) ?? [];
}

/** A block whose instance is not in state. */
export interface BlockDescription extends Pick<GuestDescription, "kind" | "vmid" | "name"> {
  readonly isTemplate: boolean;
}

export type BlockMatch =
  | { readonly verdict: "new" }
  | { readonly verdict: "ambiguous"; readonly guests: readonly Guest[] }
  | {
      /**
       * `owned`: its VMID is that of a guest that has an owner. `collision`: of a guest of another name or kind.
       * `unconfirmed`: the VMID alone agrees, because the block or the cluster gives no name.
       */
      readonly verdict: "match" | "owned" | "collision" | "unconfirmed";
      readonly guest: Guest;
      readonly evidence: string;
    };

/** By VMID and name, or by name where a block has no VMID. PVE allows namesakes, so one that has an owner is passed over. */
export function matchBlock(block: BlockDescription, cluster: Cluster, isOwned: (vmid: number) => boolean): BlockMatch {
  const namesakes = (): Guest[] =>
    (block.name ? guestsNamed(cluster, block.name) : []).filter(
      // A clone is often named after its template, which the block would then own, and one day destroy.
      ({ type, template, vmid }) => type === block.kind && (block.isTemplate || !template) && !isOwned(vmid),
    );
  const guests = block.vmid ? [cluster.guests.get(block.vmid) ?? []].flat() : namesakes();
  const [guest] = guests;
  if (!guest) return { verdict: "new" };
  if (guests.length > 1) return { verdict: "ambiguous", guests };
  const { verdict, evidence } = compareGuests(block, descriptionOf(guest));
  if (isOwned(guest.vmid)) return { verdict: "owned", guest, evidence };
  // This is how PVE lists a guest that was given no name.
  const areNameless = !block.name && guest.name === `${guest.type === "lxc" ? "CT" : "VM "}${guest.vmid}`;
  if (verdict === "same" || (verdict === "unknown" && areNameless)) return { verdict: "match", guest, evidence };
  return { verdict: verdict === "other" || (block.name && guest.name) ? "collision" : "unconfirmed", guest, evidence };
}
