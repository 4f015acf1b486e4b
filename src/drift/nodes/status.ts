import type { Project } from "../../project/project.ts";
import { cure, tfpx } from "../../support/cure.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import type { Drift } from "./assess.ts";
import { explainLeft } from "./explain.ts";
import { explainFile } from "./files.ts";
import { stateRepairer } from "./state-repair.ts";
import type { Survey } from "./survey.ts";
import { remedyFor } from "./three-way.ts";

export interface Status {
  /** A guest that a file takes with it is forecast to be replaced. */
  readonly drifts: readonly Drift[];
  /** Those that `sync-nodes` would repair. */
  readonly repairable: readonly Drift[];
  readonly notices: readonly Diagnostic[];
}

export function statusOf(project: Project, { drifts, files, notices }: Survey): Status {
  const repairState = stateRepairer(project);
  const needsRepair = (drift: Drift): boolean => {
    const remedy = drift.condition ? remedyFor(drift.condition, false) : "decline";
    return remedy === "configuration and state" || (remedy !== "decline" && repairState(drift, []).length > 0);
  };
  const explained = files.map((file) => ({
    ...file,
    notices: explainFile(
      file,
      file.destination && cure`Run ${tfpx("sync-nodes")}, which points it at ${file.destination}.`,
    ),
  }));
  const doomed = new Set(
    explained.flatMap((file) =>
      file.notices.some(({ code }) => code === "file-replaces-guests") ? file.dependents : [],
    ),
  );
  return {
    drifts: drifts.map((drift) =>
      doomed.has(drift.guest.address) && drift.forecast !== "fail-node-down"
        ? { ...drift, forecast: "replace" }
        : drift,
    ),
    repairable: drifts.filter(needsRepair),
    notices: [...drifts.flatMap(explainLeft), ...explained.flatMap((file) => file.notices), ...notices],
  };
}
