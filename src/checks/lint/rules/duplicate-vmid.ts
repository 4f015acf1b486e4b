import { NULL, toPlain } from "../../../hcl/values.ts";
import type { Project } from "../../../project/project.ts";
import { providerInConfiguration } from "../../../project/provider-blocks.ts";
import { connectionArguments } from "../../../providers/connection/layers.ts";
import { groupBy } from "../../../support/collections.ts";
import { problem } from "../../../support/diagnostic.ts";
import { type ConfiguredGuest, type LintRule, sourceOf, surelyExists } from "../subject.ts";

/** Lower numbers ask the provider to choose. */
const LOWEST_VMID = 100;

function vmidOf({ attributes, type }: ConfiguredGuest): number {
  return Number(attributes[type.vmidArgument]);
}

/** Two provider blocks are one cluster only if they have one endpoint. Separate hosts may each use a VMID. */
function clusterOf(project: Project, { instance, provider }: ConfiguredGuest): string {
  const block = providerInConfiguration(project.providers, instance)?.instance;
  const [endpoint = ""] = connectionArguments(provider.name);
  const url = toPlain(block?.argument(endpoint) ?? NULL);
  if (typeof url === "string") return URL.parse(url)?.host ?? url;
  return url === null || !block ? provider.name : block.address;
}

export const duplicateVmid: LintRule = ({ project, guests }) => {
  const numbered = guests.filter((guest) => surelyExists(guest.instance) && vmidOf(guest) >= LOWEST_VMID);
  const groups = groupBy(numbered, (guest) => `${vmidOf(guest)} ${clusterOf(project, guest)}`);
  return [...groups.values()].flatMap(([first, ...others]) =>
    others.map((guest) =>
      problem(
        "duplicate-vmid",
        guest.instance.address,
        `VMID ${vmidOf(guest)} is also that of ${first?.instance.address}, so the apply fails, or one takes over the other's guest`,
        `Give the guest that does not exist yet another ${guest.type.vmidArgument}. VMs and containers share one range, across all nodes.`,
        sourceOf(guest.instance, guest.type.vmidArgument),
      ),
    ),
  );
};
