import type { ChangeSet, Intent } from "../../changes/change-set.ts";
import type { Clusters } from "../../project/clusters.ts";
import type { Project } from "../../project/project.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { orUserError, UserError } from "../../support/errors.ts";
import type { StateDocument } from "../../terraform/state-document.ts";
import type { Link } from "./link.ts";
import { Stages } from "./stages.ts";
import { survey } from "./survey.ts";

/** Which guest each block was joined to, so that a saved change can be checked again. */
export function observationsOf(links: readonly Link[]): Intent[] {
  return links.flatMap(({ address, vmid }) =>
    vmid ? { address, argument: "id", observed: { linked: String(vmid) } } : [],
  );
}

export function isRelink({ intents }: ChangeSet): boolean {
  return intents.some(({ observed }) => observed?.linked);
}

/** What state says now is what the change corrects, so the cluster is asked about the state that it would leave. */
export async function recheckLinks(
  project: Project,
  document: StateDocument,
  clusters: Clusters,
  saved: ChangeSet,
): Promise<Diagnostic[]> {
  const stages = new Stages(project, document);
  await stages.add(saved);
  const entries = await survey(stages.project, clusters).catch(orUserError);
  if (entries instanceof UserError) {
    const message = `the change was not checked against the cluster: ${entries.message}`;
    return [warning("cluster-not-asked", undefined, message, `Run ${mention(tfpx("status"))} before you apply.`)];
  }
  const vmids = new Map(entries.map(({ instance, found }) => [instance?.address, String(found?.guest.vmid)]));
  const linked = new Map(
    saved.intents.flatMap(({ address, observed }) => (observed?.linked ? [[address, observed.linked]] : [])),
  );
  return [...linked].flatMap(([address, vmid]) => {
    const message = `the saved change joins it to VMID ${vmid}, which is no longer its guest`;
    return vmids.get(address) === vmid
      ? []
      : problem("proof-failed", address, message, `Run ${mention(tfpx("relink"))} again.`);
  });
}
