import { startPlayground } from "../../demo/playground.ts";
import { BPG, liveRoot } from "../../providers-live/support/index.ts";
import { mustRun } from "../example.ts";

export const scenes = {
  tour: {
    async start(context, provider) {
      // This only skips the run with the provider where that cannot be installed.
      if (provider) await liveRoot(context, BPG);
      const playground = await startPlayground();
      context.onTestFinished(playground.close);
      return { ...playground, hasOwnTfpx: true, provider };
    },
    afterwards: ({ provider }, run) => provider && mustRun(run, "tofu init && tofu apply -auto-approve"),
    endsEmpty: true,
  },
};
