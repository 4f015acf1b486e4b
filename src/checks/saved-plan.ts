import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Project, type ProjectOptions } from "../project/project.ts";

import { isDestroyPlan } from "../providers/planned.ts";
import { warning } from "../support/diagnostic.ts";
import { attempt, orUserError, UserError } from "../support/errors.ts";
import { ArchiveError, readText } from "../support/files.ts";
import { type Plan, parsePlan } from "../terraform/plan.ts";
import { isEncryptedState, STATE_LIMIT_MIB } from "../terraform/state.ts";
import { findingsFrom } from "./findings.ts";
import type { GuestImpact } from "./impact/impact.ts";
import { type ReviewOptions, reviewPlan } from "./impact/review.ts";
import type { Report } from "./report/report.ts";

/** Only the binary can read its own format, which is an archive, or JSON of another shape when it is encrypted. */
async function readPlan({ binary }: Project, path: string): Promise<Plan> {
  if (!existsSync(path))
    throw new UserError(`${path}: no such file`, "Give the plan's path from the root module's directory.");
  const text = attempt(() => readText(path, STATE_LIMIT_MIB) ?? "");
  if (text instanceof ArchiveError) return binary.showPlan(path);
  if (text instanceof UserError) throw text;
  return isEncryptedState(text) ? binary.showPlan(path) : parsePlan(text, path);
}

/** A plan's impact, and the guard's reasons to refuse it. No comment silences one, since none would get it past `tfpx apply`. */
export async function guardSavedPlan(
  options: ProjectOptions,
  file: string,
  guard: ReviewOptions,
): Promise<{ report: Report; impact: readonly GuestImpact[] }> {
  const bare = new Project(options);
  const path = resolve(options.directory, file);
  const plan = await readPlan(bare, path);
  if (plan.errored)
    throw new UserError(`${path}: planning failed, so this plan is incomplete`, "Put that right, and plan again.");
  // Any other plan tells all that the guard needs of the state.
  const needsState = plan.data.size > 0 || isDestroyPlan(plan) || bare.providers.length > 1;
  const opened = needsState ? await Project.open(options).catch(orUserError) : bare;
  const project = opened instanceof UserError ? bare : opened;
  const unread =
    opened instanceof UserError
      ? [warning("state-not-read", undefined, `the plan was judged without its state: ${opened.message}`, opened.cures)]
      : [];
  const { diagnostics, impact } = await reviewPlan(project, plan, guard);
  return { report: findingsFrom(project, [...unread, ...diagnostics], { heedsComments: false }), impact };
}
