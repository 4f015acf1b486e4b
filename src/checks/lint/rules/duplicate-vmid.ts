import { NULL, toPlain } from "../../../hcl/values.ts";
import type { Project } from "../../../project/project.ts";
import { providerInConfiguration } from "../../../project/provider-blocks.ts";
import { connectionArguments } from "../../../providers/connection/layers.ts";
import { groupBy } from "../../../support/collections.ts";
import { type ConfiguredGuest, type Fault, type Rule, sourceOf, surelyExists } from "../subject.ts";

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

export const duplicateVmid: Rule = {
  id: "duplicate-vmid",
  check({ project, guests }): Fault[] {
    const numbered = guests.filter((guest) => surelyExists(guest.instance) && vmidOf(guest) >= LOWEST_VMID);
    const groups = groupBy(numbered, (guest) => `${vmidOf(guest)} ${clusterOf(project, guest)}`);
    return [...groups.values()].flatMap(([first, ...others]) =>
      others.map((guest) => ({
        address: guest.instance.address,
        at: sourceOf(guest.instance, guest.type.vmidArgument),
        message: `VMID ${vmidOf(guest)} is also that of ${first?.instance.address}, so the apply fails, or one takes over the other's guest`,
        nextStep: `Give each guest its own ${guest.type.vmidArgument}. VMs and containers share one range, across all nodes.`,
      })),
    );
  },
};
