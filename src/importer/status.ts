import type { Clusters } from "../project/clusters.ts";
import { managedGuests } from "../project/guests.ts";
import type { Project } from "../project/project.ts";
import { matchesTarget, parseTarget } from "../terraform/address.ts";
import { absentInstances, explainMissing, findMissing, type Matching } from "./missing.ts";

export interface MissingStatus extends Matching {
  /** The addresses that are left to look for in state. Undefined if all that were given select only absent instances. */
  readonly addressesInState: readonly string[] | undefined;
}

/** For `status`: the selected instances that exist on the cluster but not in state. No address selects all. */
export async function missingAmong(
  project: Project,
  clusters: Clusters,
  addresses: readonly string[],
): Promise<MissingStatus> {
  const selects = (text: string, { address }: { readonly address: string }): boolean =>
    matchesTarget(parseTarget(text), address);
  const all = absentInstances(project);
  const absent = all.filter(
    ({ instance }) => addresses.length === 0 || addresses.some((text) => selects(text, instance)),
  );
  const left = addresses.filter(
    (text) =>
      !absent.some(({ instance }) => selects(text, instance)) ||
      managedGuests(project).some((guest) => selects(text, guest)),
  );
  const { matches, notices } = await findMissing(project, clusters, all, absent);
  return {
    matches,
    notices: [...matches.map(explainMissing), ...notices],
    addressesInState: left.length === 0 && addresses.length > 0 ? undefined : left,
  };
}
