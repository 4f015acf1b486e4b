import type { Area } from "../page.ts";

export const ROLLING: Area = {
  heading: "Rolling applies",
  manual: "rolling.md",
  pages: {
    "cannot-roll": {
      title: "The plan cannot be applied a few guests at a time.",
      meaning:
        "With `--rolling`, tfpx applies the plan in parts. It refuses a plan that changes a resource's address, or that replaces a template together with its linked clones. It also refuses a plan in which guests that do not come back would break the limit. Nothing has been applied.",
      cure: "Record a change of address with `tfpx apply -refresh-only`. Add a new template beside the old one. Pass `--allow ADDRESS` for a guest that may go down together with others.",
    },
    "guest-down": {
      title: "A rolling apply has stopped, because a guest is down or has failed its health check.",
      meaning:
        "The guest did not run and pass `--health-check` within `--health-timeout`, or it went down when it was not its turn. To go on would take more guests down than `--rolling` allows.",
      cure: "Put the guest or its configuration right, and run the same command again. It looks at that guest first.",
    },
    "plan-changed": {
      title: "A step of a rolling apply would do something that was not approved.",
      meaning:
        "tfpx plans each step anew, and compares it with the plan that you approved. The cluster, the configuration or a data source has changed since then, so the step was not applied. As a warning, it means that all you approved has been applied, and that a new plan is not empty.",
      cure: "Run the same command again. It shows the plan as it is now, and asks again.",
    },
    "rolling-unfinished": {
      title: "A rolling apply has stopped here, and this command has no `--rolling`.",
      meaning:
        "Without the flag, the remaining guests go down together. A replacement whose trigger has already been applied is not made at all.",
      cure: "To go on with the rolling apply, run its command again. A successful `tfpx apply` of the whole root module gives it up.",
    },
  },
};
