import type { ChangeSet } from "../changes/change-set.ts";
import type { Difference } from "../hcl/configuration/snapshot.ts";
import { fromPlain, NULL } from "../hcl/values.ts";
import { groupBy } from "../support/collections.ts";
import { draftOfChanges } from "./draft.ts";
import { argumentOf, keyOf } from "./goal.ts";
import { type Harm, prove, reaches } from "./proof.ts";
import type { EditContext } from "./site.ts";

/** Whether a path is an argument, or lies inside it: `disk` covers `disk[1].size`. */
function covers(argument: string | undefined, path = ""): boolean {
  return argument === undefined || (path.startsWith(argument) && /^$|^[.[]/.test(path.slice(argument.length)));
}

/** Proves that a change's file edits do what its intents say and no more, in the configuration as it is now. */
export function proveChange(site: EditContext, { files, intents }: Pick<ChangeSet, "files" | "intents">): Harm[] {
  const goals = intents.flatMap(({ address, argument, value }) =>
    argument && value !== undefined ? [{ address, argument, value: fromPlain(value) }] : [],
  );
  const byAddress = groupBy(intents, ({ address }) => address);
  const allows = ({ address, argument }: Difference): boolean =>
    byAddress.get(address)?.some((intent) => covers(intent.argument, argument)) ?? false;
  const overridden = intents.flatMap(({ address, argument = "", expected }) => {
    const now = argumentOf(site.configuration.instances, { address, argument }) ?? NULL;
    const isAsExpected = expected === undefined || reaches(now, fromPlain(expected));
    return isAsExpected ? [] : [{ address, effect: `override a later edit of ${keyOf({ address, argument })}` }];
  });
  if (overridden.length > 0) return overridden;
  return prove(site, draftOfChanges(site.files, files), { goals, allows });
}
