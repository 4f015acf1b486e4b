import type { ChangeSet } from "../../changes/change-set.ts";
import type { Clusters } from "../../project/clusters.ts";
import { managedGuests } from "../../project/guests.ts";
import { findGuests } from "../../project/locate-guests.ts";
import type { Project } from "../../project/project.ts";
import { groupBy } from "../../support/collections.ts";
import { cure, mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { UserError } from "../../support/errors.ts";

/** By address, the values that a change gives to top-level arguments and attributes. */
function valuesGiven({ intents, state }: ChangeSet): Map<string, { name: unknown; value: unknown }[]> {
  const given = [
    ...intents.flatMap(({ address, argument, value, follows }) =>
      follows ? [] : [{ address, name: argument, value }],
    ),
    ...state.flatMap((each) =>
      each.kind === "set" ? [{ address: each.address, name: each.path[0], value: each.value }] : [],
    ),
  ];
  return groupBy(given, ({ address }) => address);
}

/** A guest may have moved again since a change was saved. A cluster that cannot be asked is only a warning. */
export async function outdatedMoves(project: Project, clusters: Clusters, change: ChangeSet): Promise<Diagnostic[]> {
  const given = valuesGiven(change);
  const moves = new Map(
    managedGuests(project).flatMap((guest) => {
      const nodes = given
        .get(guest.address)
        ?.flatMap(({ name, value }) => (guest.type.nodeArguments.includes(String(name)) && value) || []);
      return nodes?.length ? [[guest, nodes]] : [];
    }),
  );
  try {
    return (await findGuests(project, [...moves.keys()], clusters)).flatMap(({ guest, live, problem: unlocated }) => {
      if (unlocated) return [unlocated];
      if (live && moves.get(guest)?.includes(live.node)) return [];
      return [
        problem(
          "moved-again",
          guest.address,
          `it has moved to ${live?.node} since the change was saved`,
          cure`Run ${tfpx("sync-nodes")} again.`,
        ),
      ];
    });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [
      warning(
        "cluster-not-asked",
        undefined,
        `the change was not checked against the cluster: ${error.message}`,
        `Run ${mention(tfpx("status"))} before you apply.`,
      ),
    ];
  }
}
