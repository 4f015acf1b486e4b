import type { Clusters } from "../project/clusters.ts";
import { managedGuests } from "../project/guests.ts";
import type { Project } from "../project/project.ts";
import { UserError } from "../support/errors.ts";
import { locationOf } from "../support/location.ts";
import { listed } from "../support/text.ts";
import { formatAddress, parseAddress } from "../terraform/address.ts";
import { type Absent, absentInstances, awaitedAs, clusterOf, type Matching, managedOn } from "./missing.ts";
import { explainUnseen } from "./reading.ts";

function absentAt(project: Project, address: string): Absent {
  const absent = absentInstances(project);
  const found = absent.find(({ instance }) => instance.address === address);
  if (found?.hasImportBlock)
    throw new UserError(`${address} has an import block`, "Apply that block, or remove it and run tfpx again.");
  if (found) return found;
  if (
    project.state?.instances.some(
      (each) => each.address === address || project.instanceOf(each.address)?.address === address,
    )
  )
    throw new UserError(
      `${address} is already in state`,
      "To attach another guest to it, first take it out with `state rm`.",
    );
  const others = listed(
    absent.map(({ instance }) => instance.address),
    5,
  );
  throw new UserError(
    `${address} is not a VM or container of this configuration`,
    others ? `Not in state are ${others}.` : "Write its block first, or leave out --to to have one written.",
  );
}

/** The pair that `--vmid N --to ADDRESS` names. It is empty if state already has that very pair. */
export async function matchNamed(project: Project, clusters: Clusters, vmid: number, to: string): Promise<Matching> {
  const address = formatAddress(parseAddress(to));
  if (managedGuests(project).some((each) => each.address === address && each.stored.vmid === vmid))
    return { matches: [], notices: [] };
  const absent = absentAt(project, address);
  const at = locationOf(absent.instance.block);
  if (absent.vmid !== undefined && absent.vmid !== vmid)
    throw new UserError(
      `${at}: ${address} has VMID ${absent.vmid}, so the plan would replace guest ${vmid}`,
      `Correct its ${absent.type.vmidArgument}, or --vmid.`,
    );
  const where = await clusterOf(project, clusters, absent);
  const guest = where.cluster.guests.get(vmid);
  if (!guest) return { matches: [], notices: [await explainUnseen(where, vmid)] };
  if (guest.type !== absent.type.kind)
    throw new UserError(
      `${at}: guest ${vmid} is a ${guest.type === "lxc" ? "container" : "VM"}, and ${address} is not`,
      "Correct --vmid or --to.",
    );
  const owner = (await managedOn(project, clusters, where.cluster)).get(vmid);
  if (owner)
    throw new UserError(
      `guest ${vmid} is already in state, as ${owner}`,
      "To give it another address, write a `moved` block.",
    );
  const heir = await awaitedAs(project, clusters, where.cluster, vmid);
  if (heir)
    throw new UserError(
      `guest ${vmid} has an import block, for ${heir}`,
      "Remove that block and its resource, and run tfpx again.",
    );
  return { matches: [{ ...absent, ...where, guest }], notices: [] };
}
