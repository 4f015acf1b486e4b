import type { PlanRule } from "../evidence.ts";
import { lostSightOf } from "./duplicate-guest.ts";

export const forgottenGuest: PlanRule = {
  id: "forgotten-guest",
  summary: "a refresh takes a guest that exists out of state",
  check: ({ suspects }) =>
    suspects.flatMap((suspect) => {
      const lost = suspect.action === "none" && lostSightOf(suspect);
      const cause = "it would be taken out of state, and the next plan would create a duplicate";
      return lost ? { address: suspect.address, cause: `${cause}: ${lost.cause}`, cure: lost.cure } : [];
    }),
};
