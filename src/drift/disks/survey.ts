import type { Clusters } from "../../project/clusters.ts";
import { managedGuests, selectByAddress } from "../../project/guests.ts";
import { findGuests } from "../../project/locate-guests.ts";
import type { Project } from "../../project/project.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { uncheckedTypes } from "../unchecked.ts";
import { type Comparison, compare } from "./compare.ts";
import { pendingRestarts } from "./pending.ts";
import { type Progress, type Reading, readDisks } from "./readings.ts";

export interface DiskSurvey {
  readonly comparisons: readonly Comparison[];
  /** A problem for each guest that was not read. */
  readonly unread: readonly Diagnostic[];
  readonly warnings: readonly Diagnostic[];
}

export interface SurveyOptions {
  readonly addresses?: readonly string[] | undefined;
  readonly waitSeconds?: number | undefined;
  readonly progress?: Progress | undefined;
}

/** Compares earlier readings with a project as it is now. */
export function compareAll(project: Project, readings: readonly Reading[]): Comparison[] {
  const guests = new Map(managedGuests(project).map((guest) => [guest.address, guest]));
  return readings.flatMap((reading) => {
    const guest = guests.get(reading.guest.address);
    return (guest && compare(project, { ...reading, guest }, guest.instance)) ?? [];
  });
}

export async function surveyDisks(
  project: Project,
  clusters: Clusters,
  { addresses = [], waitSeconds, progress }: SurveyOptions,
): Promise<DiskSurvey> {
  const guests = selectByAddress(managedGuests(project), addresses);
  const { readings, unread, warnings } = await readDisks(
    await findGuests(project, guests, clusters, waitSeconds),
    progress,
  );
  const comparisons = readings.flatMap((each) => compare(project, each, each.guest.instance) ?? []);
  return { comparisons, unread, warnings: [...uncheckedTypes(project), ...warnings, ...pendingRestarts(comparisons)] };
}
