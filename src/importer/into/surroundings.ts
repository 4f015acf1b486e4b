// What new entries do to the configuration apart from giving their guests.
import type { Intent } from "../../changes/change-set.ts";
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import { type Difference, differences, subjectOf, takeSnapshot } from "../../hcl/configuration/snapshot.ts";
import { guestTypeOf } from "../../providers/registry.ts";
import type { EditContext } from "../../rewrite/context.ts";
import { errorsIn } from "./model.ts";

export interface Consequences {
  /** Each completes "it would …". No flag allows these. */
  readonly harms: readonly string[];
  /** Other resources that the next apply creates or changes. */
  readonly sideEffects: readonly string[];
  /** They let all of it through a proof. */
  readonly intents: readonly Intent[];
}

/** @param own The addresses of the new guests. */
export function consequencesOf(context: EditContext, after: Configuration, own: ReadonlySet<string>): Consequences {
  const found = differences(context.snapshot, takeSnapshot(after));
  const others = found.filter(({ address }) => !own.has(address));
  const typeOf = ({ address }: Difference): string => after.instances.get(address)?.resourceType ?? "";
  const isHarm = (each: Difference): boolean => each.kind === "vanishes" || !!guestTypeOf(typeOf(each));
  const describe = (each: Difference): string =>
    `${{ appears: "create", vanishes: "destroy", changes: "change" }[each.kind]} ${subjectOf(each)}`;
  const fails = errorsIn(after) > errorsIn(context.configuration);
  return {
    harms: [...others.filter(isHarm).map(describe), ...(fails ? ["make the plan fail"] : [])],
    sideEffects: others.filter((each) => !isHarm(each) && (typeOf(each) || each.kind === "changes")).map(describe),
    intents: found.map(({ address, argument }) => ({ address, argument, follows: true })),
  };
}
