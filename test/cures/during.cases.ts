import { expect } from "vitest";
import { B, delayNextPush, FIXED, firstMoved, onBackend, standInPlans } from "../during/support.ts";

export const cases = [
  {
    code: "changed-meanwhile",
    async provoke() {
      const site = await firstMoved();
      standInPlans(site, { 2: () => site.move({ [B]: "cedar" }) });
      return { site, argv: ["sync-nodes", "--verify"], afterwards: (left) => expect(left).toEqual([]) };
    },
  },
  {
    code: "lock-left",
    async provoke() {
      const site = await onBackend("tofu");
      site.backend.intercept = (method) => (method === "UNLOCK" ? 502 : undefined);
      const byHand = () => {
        site.backend.intercept = () => undefined;
      };
      return { site, argv: ["sync-nodes"], byHand, afterwards: () => expect(site.backend.lock).toBe("") };
    },
  },
  {
    code: "unfinished-change",
    async provoke() {
      const site = await onBackend("tofu");
      const afterwards = () => expect([site.files()["main.tf"], site.storedNode()]).toEqual([FIXED, "birch"]);
      return { site, argv: ["sync-nodes"], byHand: delayNextPush(site.backend), afterwards };
    },
  },
];
