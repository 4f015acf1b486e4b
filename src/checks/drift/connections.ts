import type { Project } from "../../project/project.ts";
import type { ResolvedConnection } from "../../providers/connection/resolve.ts";
import { providerOf } from "../../providers/registry.ts";
import { unique } from "../../support/collections.ts";
import { attempt, UserError } from "../../support/errors.ts";

/** The ways to a root module's clusters that are known without its state. */
export function connectionsOf(project: Project): ResolvedConnection[] {
  return unique(
    [...project.configuration.instances.values()].flatMap((instance) => {
      const provider = providerOf(instance.block.labels[0] ?? "");
      const connection = provider && attempt(() => project.connectionFor(provider, instance));
      return connection && !(connection instanceof UserError) ? connection : [];
    }),
  );
}
