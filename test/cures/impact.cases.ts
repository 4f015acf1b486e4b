import { join } from "node:path";
import { BPG, liveRoot, vmAddress, vmResource } from "../providers-live/support/index.ts";

export const cases = [
  {
    code: "restarts-guest",
    provider: BPG,
    cures: [0, 1],
    async provoke(context, provider) {
      const main = vmResource(provider, { extra: "memory {\n    dedicated = 2048\n  }" });
      const root = await liveRoot(context, provider, { files: { "main.tf": main } });
      await root.apply();
      await root.cluster.gui.set(101, { memory: 4096 });
      await root.cluster.gui.restart(101);
      const [file, flags] = [join(root.env.TMPDIR, "impact.tfplan"), ["--no-restart"]];
      async function argv() {
        await root.run("plan", "-input=false", `-out=${file}`);
        return ["check", "--plan", file, ...flags];
      }
      function byHand(_cure, index) {
        if (index === 1) flags.push("--allow", vmAddress(provider));
      }
      return { site: root, argv, byHand };
    },
  },
];
