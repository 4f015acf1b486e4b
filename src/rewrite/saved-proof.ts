import type { ChangeSet } from "../changes/change-set.ts";
import type { Difference } from "../hcl/configuration/snapshot.ts";
import { fromPlain } from "../hcl/values.ts";
import { groupBy } from "../support/collections.ts";
import { draftOfChanges } from "./draft.ts";
import { type Harm, prove } from "./proof.ts";
import type { Site } from "./site.ts";

/** Whether a path is an argument, or lies inside it: `disk` covers `disk[1].size`. */
function covers(argument: string | undefined, path = ""): boolean {
  return argument === undefined || (path.startsWith(argument) && /^$|^[.[]/.test(path.slice(argument.length)));
}

/** Proves that a change's file edits do what its intents say and no more, in the configuration as it is now. */
export function proveChange(site: Site, { files, intents }: Pick<ChangeSet, "files" | "intents">): Harm[] {
  const goals = intents.flatMap(({ address, argument, value }) =>
    argument && value !== undefined ? [{ address, argument, value: fromPlain(value) }] : [],
  );
  const byAddress = groupBy(intents, ({ address }) => address);
  const allows = ({ address, argument }: Difference): boolean =>
    byAddress.get(address)?.some((intent) => covers(intent.argument, argument)) ?? false;
  return prove(site, draftOfChanges(site.files, files), { goals, allows });
}
