import { describeForecast } from "../../../drift/nodes/explain.ts";
import { isMarkedFloating } from "../../../drift/nodes/float-mark.ts";
import { removeIgnored } from "../../../hcl/edit/ignore-changes.ts";
import { cure, editing, mention, tfpx } from "../../../support/cure.ts";
import { problem } from "../../../support/diagnostic.ts";
import { forecastAfterMove, type LintRule, placeOf } from "../subject.ts";

/** Only `ignore_changes = all` covers this. */
const ANY_OTHER_ARGUMENT = "*";

export const ignoredNode: LintRule = ({ guests }) =>
  guests.flatMap((guest) => {
    const { instance, nodeArgument } = guest;
    // Whoever ignores everything has other reasons than a move.
    const isSingledOut = instance.ignores(nodeArgument) && !instance.ignores(ANY_OTHER_ARGUMENT);
    const forecast = forecastAfterMove(guest, { isAccepted: true });
    if (!isSingledOut || forecast === "nothing" || isMarkedFloating(instance.block)) return [];
    // While the node was ignored, the block may have fallen behind state. Only state can tell, and no rule reads it.
    const catchUp = mention(tfpx("sync-nodes", "--prefer", "cluster", instance.module.prefix + instance.name));
    return problem(
      "ignored-node",
      instance.address,
      `ignoring ${nodeArgument} does not protect it: the provider asks only the node in state, so after a move the plan would ${describeForecast(forecast)}`,
      [
        cure`Take ${nodeArgument} out of ignore_changes.${editing(removeIgnored(instance.block, nodeArgument))} If the guest has ever moved, run ${catchUp} before the next apply.`,
        `If the cluster is to place it, say so with ${mention(tfpx("sync-nodes", "--float", instance.address))}, and run ${mention(tfpx("sync-nodes"))} after each move.`,
      ],
      placeOf(instance, ["lifecycle", 0, "ignore_changes"]),
    );
  });
