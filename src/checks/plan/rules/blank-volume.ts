import { disksIn } from "../../../providers/disks/read.ts";
import { notedSize } from "../../../pve/drives.ts";
import { formatSize } from "../../../pve/sizes.ts";
import { nameOf, type PlanRule, type Suspect, shellWord } from "../evidence.ts";
import { type Slot, slotsOf } from "../slots.ts";

function whyBlank({ live, stored, found, planned, hazards }: Slot, { change }: Suspect): string | undefined {
  if (planned?.kind !== "volume") return undefined;
  if (!live) {
    const hasGap = disksIn(change.type, change.before ?? {})?.some(({ slot }) => slot === "");
    return stored && hasGap ? "its disk was removed on the cluster" : undefined;
  }
  const size = notedSize(live);
  if (hazards.swapsIfLarger && size && planned.bytes && planned.bytes < size) {
    return `${live.volume} has ${formatSize(size)} and the configuration says ${formatSize(planned.bytes)}`;
  }
  if (!hazards.reallocates || (found && found.storage !== planned.storage)) return undefined;
  return found ? `any change to its block drops ${live.volume}` : `the state does not know of ${live.volume}`;
}

export const blankVolume: PlanRule = {
  id: "blank-volume",
  summary: "an update puts an empty volume in the place of a disk",
  check: ({ suspects }) =>
    suspects.flatMap((suspect) =>
      slotsOf(suspect).flatMap((slot) => {
        const why = whyBlank(slot, suspect);
        if (!why) return [];
        return {
          address: suspect.address,
          cause: `the update would put an empty volume in ${slot.slot} of ${nameOf(suspect)}, because ${why}`,
          cure: `Run \`tfpx disk patch ${shellWord(suspect.address)}\` to adopt what the guest has.`,
        };
      }),
    ),
};
