import { listed } from "../../../support/text.ts";
import { nameOf, type PlanRule, shellWord } from "../evidence.ts";
import { type Slot, slotsOf } from "../slots.ts";

/** A disk that was in state is detached because somebody removed its block, and the plan says so. */
function isDetachedUnasked({ live, stored, found, planned, hazards }: Slot): boolean {
  if (!live || stored || planned) return false;
  return hazards.detaches === "always" || (hazards.detaches === "if-read" && found !== undefined);
}

export const detachedDisk: PlanRule = {
  id: "detached-disk",
  summary: "an update detaches a disk that was added outside Terraform",
  check: ({ suspects }) =>
    suspects.flatMap((suspect) => {
      const disks = slotsOf(suspect)
        .filter(isDetachedUnasked)
        .map(({ slot, live }) => `${slot} (${live?.volume})`);
      if (disks.length === 0) return [];
      return {
        address: suspect.address,
        cause: `the update would detach ${listed(disks)} from ${nameOf(suspect)}, for want of a block in the configuration`,
        cure: `Run \`tfpx disk patch ${shellWord(suspect.address)}\` to adopt what the guest has.`,
      };
    }),
};
