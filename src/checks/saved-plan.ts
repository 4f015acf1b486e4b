import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Project, type ProjectOptions } from "../project/project.ts";
import { problem } from "../support/diagnostic.ts";
import { attempt, UserError } from "../support/errors.ts";
import { readText } from "../support/files.ts";
import { type Plan, parsePlan } from "../terraform/plan.ts";
import { isEncryptedState, STATE_LIMIT_MIB } from "../terraform/state.ts";
import { type Report, reportOf } from "./finding.ts";
import { findingsFrom } from "./notices.ts";
import { checkPlan, type PlanCheckOptions } from "./plan/check-plan.ts";

/** Only the binary can read its own format, which is an archive, or JSON of another shape when it is encrypted. */
async function readPlan({ binary }: Project, path: string): Promise<Plan> {
  if (!existsSync(path))
    throw new UserError(`${path}: no such file`, "Give the plan's path from the root module's directory.");
  const text = attempt(() => readText(path, STATE_LIMIT_MIB) ?? "");
  const isForBinary = text instanceof UserError || isEncryptedState(text);
  return isForBinary ? binary.showPlan(path) : parsePlan(text, path);
}

/** The guard's reasons to refuse a plan. No comment silences one, since none would get it past `tfpx apply`. */
export async function guardSavedPlan(options: ProjectOptions, file: string, guard: PlanCheckOptions): Promise<Report> {
  const project = new Project(options);
  const path = resolve(options.directory, file);
  const plan = await readPlan(project, path);
  if (plan.errored)
    throw new UserError(`${path}: planning failed, so this plan is incomplete`, "Put that right, and plan again.");
  const notices = (await checkPlan(project, plan, guard)).map(({ rule, address, cause, cure }) =>
    problem(rule, address, cause, cure),
  );
  return reportOf({ findings: findingsFrom(project, notices, { heedsComments: false }) });
}
