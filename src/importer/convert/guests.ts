// Finds the guests that the old provider manages, and makes sure that the cluster can be believed about each.
import { type Clusters, type LiveCluster, REQUESTS_AT_ONCE } from "../../project/clusters.ts";
import { type ManagedGuest, managedGuests } from "../../project/guests.ts";
import { findGuests } from "../../project/locate-guests.ts";
import { guestsNamed } from "../../project/matching.ts";
import type { Project } from "../../project/project.ts";
import type { Conversion } from "../../providers/conversion/schema.ts";
import { cloneSourceOf } from "../../providers/creation.ts";
import { Settings } from "../../providers/settings.ts";
import type { Guest } from "../../pve/cluster.ts";
import { mapConcurrently } from "../../support/collections.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { readSettled } from "../live-config.ts";

export interface FoundGuest extends LiveCluster {
  readonly managed: ManagedGuest;
  readonly guest: Guest;
  readonly config: Settings;
}

export function notConverted(diagnostic: Diagnostic): Diagnostic {
  return {
    ...diagnostic,
    message: diagnostic.message.replace(/^(not imported|its entry in state was not written anew):/, "not converted:"),
  };
}

/** The converted block looks its template up in every plan, where the old one did so only to make a guest. */
function missingTemplate(project: Project, { managed, cluster }: FoundGuest): Diagnostic[] {
  const { state, provider, address, instance, type } = managed;
  const { version } = project.versionOf(provider);
  const written = instance?.argument(type.clone?.(version).name ?? "");
  const name =
    written?.kind === "string"
      ? written.value
      : written?.kind === "unknown" && cloneSourceOf(state.type, state.attributes, version)?.name;
  if (!name || /^\d+$/.test(name) || guestsNamed(cluster, name).some((guest) => guest.template && guest.name === name))
    return [];
  const advice = "Make that template again, or name one that exists in the block without applying. Then convert again.";
  return [
    problem(
      "not-convertible",
      address,
      `the cluster has no template named ${name}, so every plan would fail`,
      advice,
      instance?.block,
    ),
  ];
}

export async function findOldGuests(
  project: Project,
  { from }: Conversion,
  clusters: Clusters,
  onProgress: (done: number, total: number) => void,
): Promise<{ found: FoundGuest[]; diagnostics: Diagnostic[] }> {
  const located = await findGuests(
    project,
    managedGuests(project).filter(({ provider }) => provider === from),
    clusters,
  );
  let done = 0;
  const results = await mapConcurrently(
    located,
    REQUESTS_AT_ONCE,
    async ({ guest: managed, live, problem: doubt, client, cluster }) => {
      const read = doubt ?? (await readSettled({ client, cluster }, live as Guest, managed.address, true));
      onProgress(++done, located.length);
      return "values" in read
        ? { managed, guest: live as Guest, config: new Settings(read.values), client, cluster }
        : notConverted({ ...read, severity: "problem" });
    },
  );
  const found = results.filter((each) => "managed" in each);
  return {
    found,
    diagnostics: [
      ...results.filter((each) => "severity" in each),
      ...found.flatMap((each) => missingTemplate(project, each)),
    ],
  };
}
