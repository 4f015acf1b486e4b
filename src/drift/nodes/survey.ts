import { findAwaited, findMovedImports, type MovedImport } from "../../project/absent.ts";
import type { Clusters } from "../../project/clusters.ts";
import { managedGuests, selectByAddress } from "../../project/guests.ts";
import { findGuests } from "../../project/locate-guests.ts";
import type { Project } from "../../project/project.ts";
import { unique } from "../../support/collections.ts";
import { type Diagnostic, warning } from "../../support/diagnostic.ts";
import { matchesTarget, parseTarget } from "../../terraform/address.ts";
import { uncheckedTypes } from "../unchecked.ts";
import { assess, type Drift, pinningsOf } from "./assess.ts";
import { consequencesOf } from "./consequences.ts";
import { explainHidden, explainStranded, explainUnevaluated } from "./explain.ts";
import { assessFiles, type FileDrift } from "./files.ts";

/** A root module compared with its clusters. */
export interface Survey {
  readonly drifts: readonly Drift[];
  readonly files: readonly FileDrift[];
  /** What holds whether or not anything is repaired. */
  readonly notices: readonly Diagnostic[];
}

export interface SurveyOptions {
  readonly addresses?: readonly string[] | undefined;
  readonly waitSeconds?: number | undefined;
}

function unreadableFiles({ configuration }: Project): Diagnostic[] {
  return unique(configuration.modules.map(({ definition }) => definition))
    .flatMap(({ unreadable }) => unreadable)
    .map(({ error }) =>
      warning("unreadable-file", undefined, `${error.message}, so the file was left out`, error.cures),
    );
}

export async function survey(
  project: Project,
  clusters: Clusters,
  { addresses = [], waitSeconds }: SurveyOptions = {},
): Promise<Survey> {
  const guests = selectByAddress(managedGuests(project), addresses);
  const pinnings = pinningsOf(project);
  const drifts = assess(project, await findGuests(project, guests, clusters, waitSeconds), pinnings);
  const files = await assessFiles(project, clusters, drifts, pinnings);
  return {
    drifts,
    files: files.filter(({ readers }) => addresses.length === 0 || readers.length > 0),
    notices: [
      ...unreadableFiles(project),
      ...uncheckedTypes(project),
      ...drifts.flatMap((drift) => [...explainStranded(drift), ...explainHidden(drift), ...explainUnevaluated(drift)]),
      ...(await consequencesOf(project, drifts)),
    ],
  };
}

/** The moved guests that `import` blocks await, and the addresses left for state: undefined if only those were named. */
export async function selectImports(
  project: Project,
  clusters: Clusters,
  addresses: readonly string[],
): Promise<{ imports: MovedImport[]; inState: readonly string[] | undefined }> {
  const selects = (text: string, { address }: { address: string }): boolean =>
    matchesTarget(parseTarget(text), address);
  const awaited = addresses.length > 0 ? await findAwaited(project, clusters) : [];
  const left = addresses.filter(
    (text) =>
      !awaited.some(({ instance }) => selects(text, instance)) ||
      managedGuests(project).some((guest) => selects(text, guest)),
  );
  const moved = await findMovedImports(project, clusters);
  return {
    imports: moved.filter(
      ({ instance }) => addresses.length === 0 || addresses.some((text) => selects(text, instance)),
    ),
    inState: left.length === 0 && addresses.length > 0 ? undefined : left,
  };
}
