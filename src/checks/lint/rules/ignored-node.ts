import { describeForecast } from "../../../drift/nodes/explain.ts";
import { forecastAfterMove, placeOf, type Rule } from "../subject.ts";

/** Only `ignore_changes = all` covers this. */
const ANY_OTHER_ARGUMENT = "*";

export const ignoredNode: Rule = {
  id: "ignored-node",
  check: ({ guests }) =>
    guests.flatMap((guest) => {
      const { instance, nodeArgument } = guest;
      // Whoever ignores everything has other reasons than a move.
      const isSingledOut = instance.ignores(nodeArgument) && !instance.ignores(ANY_OTHER_ARGUMENT);
      const forecast = forecastAfterMove(guest, { isAccepted: true });
      if (!isSingledOut || forecast === "nothing") return [];
      return {
        address: instance.address,
        at: placeOf(instance, ["lifecycle", 0, "ignore_changes"]),
        message: `ignoring ${nodeArgument} does not protect it: the provider asks only the node in state, so after a move the plan would ${describeForecast(forecast)}`,
        nextStep: `Take ${nodeArgument} out of ignore_changes, and run \`tfpx sync-nodes\` after each move.`,
      };
    }),
};
