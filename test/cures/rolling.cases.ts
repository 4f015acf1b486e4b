import { fleet, useNewTemplate, worker } from "../gate/rolling/fleet.ts";
import { BPG, vmAddress } from "../providers-live/support/index.ts";
import { withJsonLines } from "./carry-out.ts";

export const cases = [
  {
    code: "cannot-roll",
    name: "a moved block",
    provider: BPG,
    async provoke(context, provider) {
      const root = await fleet(context, provider);
      useNewTemplate(root);
      root.edit("main.tf", '"worker"', '"node"');
      root.write({
        "moved.tf": `moved {\n  from = ${vmAddress(provider, "worker")}\n  to = ${vmAddress(provider, "node")}\n}\n`,
      });
      return { site: withJsonLines(root), argv: ["plan", "--rolling", "1"] };
    },
  },
  {
    code: "cannot-roll",
    name: "guests that are removed",
    provider: BPG,
    async provoke(context, provider) {
      const root = await fleet(context, provider);
      root.edit("main.tf", "count = 3", "count = 1");
      const argv = ["plan", "--rolling", "1"];
      return { site: withJsonLines(root), argv, byHand: () => ({ argv: [...argv, "--allow", worker(provider, 2)] }) };
    },
  },
];
