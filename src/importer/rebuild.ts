import type { ChangeSet } from "../changes/change-set.ts";
import type { Match } from "../project/absent.ts";
import type { Project } from "../project/project.ts";
import { type CommandStep, tfpx } from "../support/cure.ts";
import type { Diagnostic } from "../support/diagnostic.ts";
import { jsonObject, type StateInstance } from "../terraform/state.ts";
import { planAttach } from "./attach.ts";
import type { EntryChange } from "./entry-changes.ts";

/** An entry of state, and the block and guest from which its successor is made. */
export interface Pair {
  readonly old: StateInstance;
  readonly match: Match;
}

export type Rebuilt = Pair & EntryChange;

/** `files` makes the blocks name their guests' nodes. Its edits are of `project.files`. */
export interface Rebuilding extends Pick<ChangeSet, "files" | "intents"> {
  readonly rebuilt: readonly Rebuilt[];
  /** Those with a problem were not rebuilt. */
  readonly diagnostics: readonly Diagnostic[];
}

/** Makes new entries as `import --to` does: from the block's own arguments, completed by the provider if it is installed. */
export async function rebuildEntries(
  project: Project,
  pairs: readonly Pair[],
  { allowsSideEffects = false, rerun = tfpx("relink") }: { allowsSideEffects?: boolean; rerun?: CommandStep } = {},
): Promise<Rebuilding> {
  if (pairs.length === 0) return { rebuilt: [], files: [], intents: [], diagnostics: [] };
  const byAddress = new Map(pairs.map((pair) => [pair.match.instance.address, pair]));
  const matches = pairs.map(({ match }) => match);
  const { change, diagnostics } = await planAttach(project, matches, allowsSideEffects, rerun);
  const rebuilt = change.state.flatMap((addition): Rebuilt[] => {
    const pair = byAddress.get(addition.address);
    if (!pair || addition.kind !== "add-instance") return [];
    const attributes = { ...jsonObject.safeParse(addition.instance.attributes).data, ...addition.secrets };
    return [{ ...pair, address: addition.address, provider: addition.provider, attributes }];
  });
  return {
    ...change,
    rebuilt,
    diagnostics: diagnostics.map((each) => ({
      ...each,
      message: each.message.replace(/^not imported:/, "its entry in state was not written anew:"),
    })),
  };
}
