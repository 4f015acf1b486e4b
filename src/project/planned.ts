import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Plan } from "../terraform/plan.ts";
import { withSecretDirectory } from "../terraform/secret-directory.ts";
import { Project } from "./project.ts";

/**
 * The project with the variables that a plan was made with. They may have been typed at a prompt or given to another
 * command, and the configuration's defaults may name another cluster.
 */
export function withPlanVariables<Result>(
  project: Project,
  plan: Plan,
  use: (project: Project) => Promise<Result>,
): Promise<Result> {
  // An ephemeral variable is listed without its value.
  const values = Object.entries(plan.variables).filter(([, value]) => value !== null && value !== undefined);
  if (values.length === 0) return use(project);
  return withSecretDirectory((directory) => {
    const file = join(directory, "plan.tfvars.json");
    writeFileSync(file, JSON.stringify(Object.fromEntries(values)), { mode: 0o600 });
    const variables = [...project.options.variables, { kind: "var-file", value: file } as const];
    return use(new Project({ ...project.options, variables }, project.state));
  });
}
