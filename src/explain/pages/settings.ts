import type { Area } from "../page.ts";

export const SETTINGS: Area = {
  heading: "Settings that changed",
  manual: "settings.md",
  pages: {
    "setting-drift": {
      title: "A setting was changed on the cluster.",
      meaning: "The next apply may take the change back. This is a warning, and changes no exit status.",
      cure: "`tfpx diff` shows the values. Run `tfpx sync` to keep them.",
    },
    "setting-conflict": {
      title: "A setting was changed both in the configuration and on the cluster.",
      meaning:
        "The two values differ, and tfpx cannot tell which you want. The next apply would set the configuration's.",
      cure: "To take the cluster's value, run `tfpx sync --prefer cluster --only SETTING ADDRESS`. To keep yours, apply.",
    },
    "setting-not-adopted": {
      title: "A changed setting was not written into the configuration.",
      meaning:
        "The message says why. The value may look like a secret, its argument may need a variable that this run lacks, or the provider's blocks may be unable to hold it.",
      cure: "Follow the message. You can also change the setting back in PVE, or add its argument to the block's `ignore_changes`.",
    },
    "settings-unread": {
      title: "Some settings were not compared.",
      meaning:
        "The time ran out, a guest could not be read, or the credentials cannot see pools. This changes no exit status.",
      cure: "Run `tfpx diff`. For pools, grant the credentials `Pool.Audit` on `/pool`.",
    },
    "restart-needed": {
      title: "A change is pending until the guest restarts.",
      meaning:
        "PVE has stored the new setting or disk, but the running guest still has the old one. Telmate 3.0.2 reads only what is in force, so its plan is not empty until then.",
      cure: "Reboot the guest from PVE. The message says whether that must happen before the next apply.",
    },
  },
};
