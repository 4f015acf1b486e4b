import type { Deployment } from "../hcl/configuration/configuration.ts";
import { fromPlain } from "../hcl/values.ts";
import { valueAt } from "../terraform/attribute-path.ts";
import type { JsonObject } from "../terraform/state.ts";

/** A deployment in which what only a plan would know is taken from these attributes, by address. */
export function withAttributes(deployment: Deployment, known: ReadonlyMap<string, JsonObject>): Deployment {
  const stored: Deployment["stored"] = (address, path) => {
    const value = valueAt(known.get(address), path);
    // An attribute of any type is stored with its type beside it.
    const isWrapped = typeof value === "object" && value && Object.keys(value).sort().join() === "type,value";
    return value === undefined ? undefined : fromPlain(isWrapped ? Reflect.get(value, "value") : value);
  };
  return { ...deployment, stored };
}
