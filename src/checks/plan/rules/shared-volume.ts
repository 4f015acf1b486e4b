import { nameOf, type PlanRule, shellWord } from "../evidence.ts";
import { slotsOf } from "../slots.ts";

export const sharedVolume: PlanRule = {
  id: "shared-volume",
  summary: "an update attaches one volume to two slots",
  check: ({ suspects }) =>
    suspects.flatMap((suspect) => {
      const slots = slotsOf(suspect);
      return slots.flatMap(({ slot, live, planned, hazards }) => {
        const volume = !live && hazards.attachesPlannedVolume ? planned?.volume : undefined;
        const holder = volume && slots.find((other) => other.planned && other.live?.volume === volume);
        if (!holder) return [];
        return {
          address: suspect.address,
          cause: `the update would attach ${volume}, which is ${holder.slot} of ${nameOf(suspect)}, as ${slot} too, because the new block stands before an old one`,
          cure: `Move the new block to the end, or run \`tfpx disk push ${shellWord(suspect.address)}\`.`,
        };
      });
    }),
};
