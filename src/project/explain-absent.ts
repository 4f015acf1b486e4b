import type { Instance } from "../hcl/configuration/instance.ts";
import type { GuestType } from "../providers/schema.ts";
import type { Guest } from "../pve/cluster.ts";
import { type Cure, command, cure, mention } from "../support/cure.ts";
import { type Diagnostic, problem, warning } from "../support/diagnostic.ts";
import type { LiveCluster } from "./clusters.ts";
import { type ManagedGuest, managedGuests } from "./guests.ts";
import { type BlockDescription, type BlockMatch, describeGuests, guestsNamed, kindName } from "./matching.ts";
import type { Owner } from "./owners.ts";
import type { Project } from "./project.ts";
import { attachment, settingFreeVmid, writtenVmid } from "./reattach.ts";

/** Who has which VMID. */
export interface VmidHolders {
  readonly managed: ReadonlyMap<number, ManagedGuest>;
  /** The addresses that `import` blocks are about to give. */
  readonly awaited: ReadonlyMap<number, string>;
  readonly owners: ReadonlyMap<number, Owner>;
  readonly hidden: ReadonlySet<number>;
}

type AbsentBlock = BlockDescription & LiveCluster & { readonly instance: Instance; readonly type: GuestType };

const APART =
  "For a new guest, give it another VMID in this workspace or root module only, for example from terraform.workspace or a variable.";

/** The way to take a guest over from another state, which must let go of it first. */
export function handingOver({ address, label }: Owner): string {
  return `To manage that guest here, first take ${address} out of the state and the configuration of ${label}.`;
}

/** A workspace without any guest, whose blocks describe another workspace's, has most likely been selected by mistake. */
function selecting(project: Project, { workspace }: Owner): Cure | undefined {
  const { binary, options } = project;
  if (!workspace || options.stateFile || options.env.TF_WORKSPACE || managedGuests(project).length > 0)
    return undefined;
  const select = command(...binary.command, "workspace", "select", workspace);
  return cure`This workspace has no guest yet. If you meant to work in "${workspace}", run ${select}.`;
}

function attaching(guest: Guest, { address }: Instance): Cure {
  return cure`If ${guest.vmid} is the guest that this block is for, run ${attachment(guest.vmid, address)}.`;
}

/** Only the owner knows which is meant, so a script must not carry this out. */
function choosing(guest: Guest, instance: Instance): string {
  return `If ${guest.vmid} is the guest that this block is for, run ${mention(attachment(guest.vmid, instance.address))}.`;
}

export function explainSharedMatch({ instance, guest }: AbsentBlock & { readonly guest: Guest }): Diagnostic {
  const message = `several instances that are not in state fit ${describeGuests([guest])}`;
  return problem("ambiguous", instance.address, message, choosing(guest, instance), instance.block);
}

/** PVE allows the new guest its name, so this stops nothing. */
function explainNamesakes(
  project: Project,
  { instance, name, kind, vmid, cluster }: AbsentBlock,
  { owners }: VmidHolders,
): Diagnostic[] {
  return (name && !vmid ? guestsNamed(cluster, name) : []).flatMap((guest) => {
    const owner = guest.type === kind && owners.get(guest.vmid);
    if (!owner) return [];
    const message = `it is not in state, and its namesake ${describeGuests([guest])} belongs to ${owner.address} in ${owner.label}`;
    const advice = [
      selecting(project, owner),
      "Give this one another name, unless you want a second guest of that name.",
      handingOver(owner),
    ];
    return warning("owned-elsewhere", instance.address, message, advice, instance.block);
  });
}

/** Why a block that is not in state cannot simply be attached, or created. */
export async function explainAbsent(
  project: Project,
  block: AbsentBlock,
  match: BlockMatch,
  holders: VmidHolders,
): Promise<Diagnostic[]> {
  const { instance, type, vmid = 0, cluster } = block;
  const { address } = instance;
  const at = instance.body.attributes.get(type.vmidArgument) ?? instance.block;
  const choose = async (): Promise<Cure> =>
    cure`For a new guest, choose another VMID: ${await settingFreeVmid(project, block, cluster, vmid)}.`;
  const taken = async (reason: string, other?: string, stranger?: Guest): Promise<Diagnostic[]> => {
    const first = await choose();
    // The first cure with steps must never be the one that takes over a stranger.
    const attach = stranger && (first.steps.length > 0 ? attaching : choosing)(stranger, instance);
    return [
      problem("vmid-taken", address, `it is not in state, and VMID ${vmid} ${reason}`, [first, other, attach], at),
    ];
  };
  if (match.verdict === "new") {
    if (!holders.hidden.has(vmid)) return explainNamesakes(project, block, holders);
    return taken("is a guest that these credentials cannot see", `To attach it, grant them VM.Audit on /vms/${vmid}.`);
  }
  if (match.verdict === "ambiguous") {
    const message = `it is not in state, and its name fits ${describeGuests(match.guests)}`;
    const cures = match.guests.map((guest) => choosing(guest, instance));
    return [problem("ambiguous", address, message, cures, instance.block)];
  }
  const { guest } = match;
  const [owner, holder] = [holders.owners.get(vmid), holders.managed.get(vmid)];
  if (owner) {
    const message = `it is not in state, and ${describeGuests([guest])} belongs to ${owner.address} in ${owner.label}`;
    const edit = await choose();
    // Written into text that the owner shares, another VMID would replace the owner's guest.
    const forNew = edit.steps.length > 0 ? edit : APART;
    return [problem("owned-elsewhere", address, message, [selecting(project, owner), forNew, handingOver(owner)], at)];
  }
  // The VMID of a guest that is being removed will be free.
  if (holder && !holder.instance) return [];
  if (holder?.instance && (writtenVmid(holder.instance, holder.type) || vmid) !== vmid) {
    const message = `it is not in state, and VMID ${vmid} is that of ${holder.address}, whose block now has another`;
    const advice = "If instances have changed places, put them back in their order, and add new ones at the end.";
    return [problem("vmid-taken", address, message, advice, at)];
  }
  if (match.verdict === "owned") return taken(`belongs to ${holder?.address ?? holders.awaited.get(vmid)}`);
  if (guest.type !== type.kind)
    return taken(`is another kind of guest: the ${kindName(guest.type)} ${describeGuests([guest])}`);
  if (guest.name) return taken(`is ${guest.name} on ${guest.node}`, undefined, guest);
  const message = `it is not in state, and the cluster cannot say now which guest VMID ${vmid} on ${guest.node} is`;
  return [problem("unconfirmed", address, message, `Run tfpx again when ${guest.node} reports its guests' names.`, at)];
}
