import { parseApplyArguments } from "../gate/apply/arguments.ts";
import { mention, tfpx } from "../support/cure.ts";
import { UserError } from "../support/errors.ts";
import { defineApplyCommand } from "./shared/applying.ts";
import { aroundSeparator } from "./shared/gate.ts";
import { APPLY_FLAGS, runApply, separated, withArgumentsOf } from "./shared/planning.ts";

const destroy = defineApplyCommand({
  flags: (parser) =>
    parser
      .usage(
        "$0 destroy [FLAGS] [OPTIONS OF DESTROY]\n\nThe same as `apply -destroy`: shows the volumes that are freed, and asks.",
      )
      .options(APPLY_FLAGS)
      .hide("rolling")
      .hide("health-check")
      .hide("health-timeout")
      .example("$0 destroy -target=module.lab", "In place of `tofu destroy` or `terraform destroy`"),

  prepare: (args) => separated(APPLY_FLAGS, args),

  run(flags, io, argv) {
    // The binary would apply a saved plan as it is, whatever it does.
    if (parseApplyArguments(aroundSeparator(argv)[1], io.env).savedPlan !== undefined)
      throw new UserError(
        "destroy takes no address and no saved plan",
        `Name a resource with -target=ADDRESS, or run ${mention(tfpx("apply", "FILE"))} for a saved plan.`,
        { code: "usage" },
      );
    return runApply(flags, io, argv, ["-destroy"]);
  },
});

export const command = withArgumentsOf("destroy", destroy);
