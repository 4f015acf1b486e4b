import { type Absent, absentInstances, clusterOf, findAwaited, type Matching, managedOn } from "../project/absent.ts";
import { type Clusters, identityOf } from "../project/clusters.ts";
import { handingOver } from "../project/explain-absent.ts";
import { type ManagedGuest, managedGuests } from "../project/guests.ts";
import { leftOutByImport, missingFromState } from "../project/incomplete.ts";
import { kindName } from "../project/matching.ts";
import { explainRenamed } from "../project/moved-blocks.ts";
import { ownersElsewhere } from "../project/owners.ts";
import type { Project } from "../project/project.ts";
import { attachment, stateRemoval } from "../project/reattach.ts";
import { cure, tfpx } from "../support/cure.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { UserError } from "../support/errors.ts";
import { didYouMean, nearest } from "../support/nearest.ts";
import { listed } from "../support/text.ts";
import { formatAddress, parseAddress } from "../terraform/address.ts";
import { explainUnseen } from "./live-config.ts";

function absentAt(project: Project, address: string): Absent {
  const absent = absentInstances(project);
  const found = absent.find(({ instance }) => instance.address === address);
  if (found?.importBlock)
    throw new UserError(`${address} has an import block`, "Apply that block, or remove it and run tfpx again.");
  if (found) return found;
  const addresses = absent.map(({ instance }) => instance.address);
  const others = listed(addresses, 5);
  throw new UserError(`${address} is not a VM or container of this configuration`, [
    didYouMean(nearest(address, addresses)),
    others ? `Not in state are ${others}.` : "Write its block first, or leave out --to to have one written.",
  ]);
}

/** State has the pair already, but the binary's own import leaves out what only creation reads. */
function explainIncomplete(project: Project, managed: ManagedGuest): Diagnostic[] {
  const [{ address, stored, instance }, missing] = [managed, missingFromState(managed)];
  if (!instance || missing.length === 0) return [];
  const message = `it is in state without ${listed(missing, 8)}, so the plan would replace it`;
  const isImported = leftOutByImport(managed, project.versionOf(managed.provider).version).length > 0;
  const advice = isImported
    ? cure`Run ${tfpx("relink", address)}.`
    : cure`Run ${stateRemoval(project, address)} and then ${attachment(stored.vmid, instance.address)}.`;
  return [problem("state-incomplete", address, message, advice, instance.block)];
}

/** The pair that `--vmid N --to ADDRESS` names. It is empty if state already has that very pair. */
export async function matchNamed(project: Project, clusters: Clusters, vmid: number, to: string): Promise<Matching> {
  const address = formatAddress(parseAddress(to));
  const present = managedGuests(project).find((each) => each.address === address || each.instance?.address === address);
  if (present?.stored.vmid === vmid) return { matches: [], diagnostics: explainIncomplete(project, present) };
  if (present)
    throw new UserError(
      `${address} is already in state, with VMID ${present.stored.vmid}`,
      `To attach another guest to it, first take it out with \`state rm\`. That leaves ${present.stored.vmid} as it is.`,
    );
  const absent = absentAt(project, address);
  const at = absent.instance.block;
  if (absent.vmid !== undefined && absent.vmid !== vmid)
    throw new UserError(
      `${address} has VMID ${absent.vmid}, so the plan would replace guest ${vmid}`,
      `Correct its ${absent.type.vmidArgument}, or --vmid.`,
      { at },
    );
  const where = await clusterOf(project, clusters, absent);
  const guest = where.cluster.guests.get(vmid);
  if (!guest) return { matches: [], diagnostics: [await explainUnseen(where, vmid)] };
  if (guest.type !== absent.kind)
    throw new UserError(
      `guest ${vmid} is a ${kindName(guest.type)}, and ${address} is not`,
      "Correct --vmid or --to.",
      { at },
    );
  const holder = (await managedOn(project, clusters, where.cluster)).get(vmid);
  if (holder) {
    const [renamed] = holder.instance ? [] : explainRenamed(project, new Map([[absent.instance, holder]]));
    throw new UserError(
      `guest ${vmid} is already in state, as ${holder.address}`,
      renamed?.cures ?? "To give it another address, remove its old block and write a `moved` block.",
    );
  }
  const heir = (await findAwaited(project, clusters)).find(
    (each) => each.guest.vmid === vmid && identityOf(each.cluster) === identityOf(where.cluster),
  );
  if (heir)
    throw new UserError(
      `guest ${vmid} has an import block, for ${heir.instance.address}`,
      "Remove that block and its resource, and run tfpx again.",
    );
  const { owners, unread } = await ownersElsewhere(project, where, [vmid]);
  const owner = owners.get(vmid);
  if (owner)
    throw new UserError(`guest ${vmid} belongs to ${owner.address} in ${owner.label}`, handingOver(owner), {
      code: "owned-elsewhere",
    });
  return { matches: [{ ...absent, ...where, guest }], diagnostics: unread };
}
