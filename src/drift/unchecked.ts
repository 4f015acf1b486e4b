import type { Project } from "../project/project.ts";
import { isUnknownType } from "../providers/registry.ts";
import { groupBy, unique } from "../support/collections.ts";
import { type Diagnostic, warning } from "../support/diagnostic.ts";
import { listed } from "../support/text.ts";

/** A warning for each Proxmox resource type, in state or in the configuration, that tfpx has no description of. */
export function uncheckedTypes({ state, configuration }: Pick<Project, "state" | "configuration">): Diagnostic[] {
  const stored = (state?.instances ?? []).filter(({ mode }) => mode === "managed");
  const written = [...configuration.instances.values()].flatMap(({ address, block }) =>
    block.type === "resource" ? { address, type: block.labels[0] ?? "" } : [],
  );
  const byType = groupBy([...stored, ...written], ({ type }) => type);
  return [...byType].flatMap(([type, instances]) => {
    if (!isUnknownType(type)) return [];
    const addresses = listed(unique(instances.map(({ address }) => address)));
    const message = `tfpx does not know the resource type ${type}, so it has not checked ${addresses}`;
    return warning("unchecked-type", undefined, message, "Read what the plan does to these, or upgrade tfpx.");
  });
}
