import type { Cluster, Guest } from "../pve/cluster.ts";
import { transitOf } from "../pve/guests.ts";
import { groupBy, unique } from "../support/collections.ts";
import { listed, printable } from "../support/text.ts";
import { guestSubject } from "./existing.ts";
import type { WantedGuest } from "./place.ts";

/** What is amiss with an answer that is right nonetheless: any other node would replace an existing guest. One line each. */
export function placementWarnings(
  wanted: readonly WantedGuest[],
  existing: ReadonlyMap<string, Guest>,
  nodes: ReadonlyMap<string, string>,
  cluster: Cluster,
): string[] {
  const moving = [...existing].flatMap(([key, guest]) => {
    const transit = transitOf(guest);
    return transit
      ? `${guestSubject(key)} is between nodes (${transit}), and gets ${guest.node}, where it is listed. If this plan replaces or moves it, it arrived meanwhile: do not apply, and plan again.`
      : [];
  });
  const settled = [...existing].filter(([, guest]) => !transitOf(guest));
  const inMaintenance = [...groupBy(settled, ([, { node }]) => node)].flatMap(([node, guests]) =>
    cluster.nodes.get(node)?.maintenance
      ? `${node} is in maintenance, and a rebuild of ${listed(guests.map(([key]) => guestSubject(key)))} would land there. Migrate a guest away before you replace it.`
      : [],
  );
  const together = [...groupBy(wanted, ({ spread }) => spread)].flatMap(([label, guests]) => {
    const used = unique(guests.map(({ key }) => nodes.get(key)));
    return label !== undefined && guests.length > 1 && used.length === 1 && cluster.nodes.size > 1
      ? `All ${guests.length} guests with spread = ${JSON.stringify(label)} have the node ${used[0]}, so they would fail together. Migrate one in Proxmox VE when another node can take it; the plan follows.`
      : [];
  });
  return [...moving, ...inMaintenance, ...together].map(printable);
}
