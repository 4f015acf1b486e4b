import type { Configuration, Deployment } from "../hcl/configuration/configuration.ts";
import { fromPlain } from "../hcl/values.ts";
import { withoutType } from "../providers/planned.ts";
import { evaluateDeployment } from "../rewrite/context.ts";
import { valueAt } from "../terraform/attribute-path.ts";
import type { JsonObject } from "../terraform/state.ts";
import type { Project } from "./project.ts";

/** A deployment in which what only a plan would know is taken from these attributes, by address. */
export function withAttributes(deployment: Deployment, known: ReadonlyMap<string, JsonObject>): Deployment {
  const stored: Deployment["stored"] = (address, path) => {
    const value = valueAt(known.get(address), path);
    return value === undefined ? undefined : fromPlain(withoutType(value));
  };
  return { ...deployment, stored };
}

/** The configuration, with what only a plan would know taken from state, and from `expected` by address. */
export function withStoredValues(
  project: Pick<Project, "files" | "configuration" | "state">,
  expected: ReadonlyMap<string, JsonObject> = new Map(),
): Configuration {
  const known = new Map([
    ...expected,
    ...(project.state?.instances ?? []).map(({ address, attributes }) => [address, attributes] as const),
  ]);
  return evaluateDeployment(project.files, withAttributes(project.configuration.deployment, known));
}
