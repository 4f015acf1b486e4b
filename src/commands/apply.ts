import { defineApplyCommand } from "./shared/applying.ts";
import { APPLY_FLAGS, runApply, separated } from "./shared/planning.ts";

export const command = defineApplyCommand({
  flags: (parser) =>
    parser
      .usage(
        "$0 apply [FLAGS] [OPTIONS OF APPLY] [PLAN]\n\nPlans, checks the plan against the live guests, shows its impact, asks, and applies behind the clone gate.",
      )
      .options(APPLY_FLAGS)
      .example("$0 apply -var-file=prod.tfvars", "In place of `tofu apply` or `terraform apply`")
      .example("$0 apply --sync -auto-approve", "Follow guests that moved, then apply")
      .example("$0 apply --no-restart --yes", "Apply only if every running guest stays up")
      .example("$0 apply --rolling 1 --health-check ./ready.sh", "One guest down at a time, each checked")
      .example("$0 apply --copies nvme=3 saved.tfplan", "Three copies at once onto a fast storage"),

  prepare: (args) => separated(APPLY_FLAGS, args),

  run: (flags, io, argv) => runApply(flags, io, argv),
});
