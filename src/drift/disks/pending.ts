import { type Diagnostic, warning } from "../../support/diagnostic.ts";
import type { Comparison } from "./compare.ts";

/** For the pending changes that `isNew` picks, and for all that a provider would try to make again. */
export function pendingRestarts(
  comparisons: readonly Comparison[],
  isNew: (address: string, slot: string) => boolean = () => false,
): Diagnostic[] {
  return comparisons.flatMap(({ guest: { address }, slots, forms: { missesPending } }) =>
    slots
      .filter(({ slot, live }) => (live?.pending || live?.isPendingRemoval) && (missesPending || isNew(address, slot)))
      .map(({ slot }) =>
        warning(
          "restart-needed",
          address,
          `${slot}: a change is pending${missesPending ? ", which this provider does not see, so its plan may show it as still to be made" : ""}`,
          `A restart is needed: reboot the guest from PVE ${missesPending ? "before the next apply" : "when it suits you"}.`,
        ),
      ),
  );
}
