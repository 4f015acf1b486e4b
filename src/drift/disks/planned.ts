import { disksIn } from "../../providers/disks/read.ts";
import type { Plan } from "../../terraform/plan.ts";
import type { JsonObject } from "../../terraform/state.ts";
import { fits, meant } from "./attributes.ts";
import type { Comparison } from "./compare.ts";
import { comparable, isForeign } from "./findings.ts";

function faultsOf({ guest, disks, slots, live }: Comparison, after: JsonObject): string[] {
  const planned = disksIn(guest.state.type, after, disks) ?? [];
  const lacking = planned
    .filter(({ slot, kind }) => kind === "volume" && !disks.slots.get(slot)?.drive)
    .map(({ slot }) => `has ${slot || "a blank disk"}, which the guest lacks`);
  const differing = slots.flatMap(({ slot, form, seen, findings }) => {
    const disk = planned.find((each) => each.slot === slot);
    if (!seen || disk?.kind === "other" || findings.some(({ side }) => side === "ignored")) return [];
    if (!disk) return slot === "rootfs" || isForeign(seen, live.vmid) ? [] : [`lacks ${slot}, which the guest has`];
    return comparable(form)
      .filter((field) => !fits(field, meant(disk, field), field.read(seen)))
      .map(({ name }) => `has another ${name} for ${slot} than the guest`);
  });
  return [...lacking, ...differing].map((fault) => `the plan for ${guest.address} ${fault}`);
}

/** Where the disks that a plan ends with are not the guests' own. Some such plans are empty. */
export function plannedDiskFaults(comparisons: readonly Comparison[], { changes }: Plan): string[] {
  const planned = new Map(changes.filter(({ isDeposed }) => !isDeposed).map(({ address, after }) => [address, after]));
  return comparisons.flatMap((comparison) => {
    const after = planned.get(comparison.guest.address);
    return after ? faultsOf(comparison, after) : [];
  });
}
