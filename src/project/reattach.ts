// The cures that part an address from a guest, or join it to another. None of them writes to the cluster.

import type { Instance } from "../hcl/configuration/instance.ts";
import { NULL, number, toPlain } from "../hcl/values.ts";
import type { GuestType } from "../providers/schema.ts";
import type { Cluster, Guest } from "../pve/cluster.ts";
import { rewrite } from "../rewrite/rewrite.ts";
import { remember } from "../support/collections.ts";
import { type CommandStep, type Cure, command, cure, editing, tfpx } from "../support/cure.ts";
import type { Diagnostic } from "../support/diagnostic.ts";
import { orUserError, UserError } from "../support/errors.ts";
import { locationOf } from "../support/location.ts";
import type { LiveCluster } from "./clusters.ts";
import { type GuestBlock, guestBlocks, type ManagedGuest, managedGuests } from "./guests.ts";
import { findRestored, type Restored } from "./identities.ts";
import { describeGuests } from "./matching.ts";
import { editContextOf } from "./neighbours.ts";
import { ownersElsewhere } from "./owners.ts";
import type { Project } from "./project.ts";

/** Each edit is proved by itself against the whole configuration, which a fleet's worth of them would make slow. */
const MOST_EDITS = 20;
const offered = new WeakMap<Project, number[]>();
const [inState, inUse] = [new WeakMap<Project, Set<number>>(), new WeakMap<Project, Set<number | undefined>>()];

function storedVmids(project: Project): Set<number> {
  return remember(inState, project, () => new Set(managedGuests(project).map(({ stored }) => stored.vmid)));
}

export function stateRemoval({ binary, options }: Pick<Project, "binary" | "options">, address: string): CommandStep {
  return command(
    ...binary.command,
    "state",
    "rm",
    ...(options.stateFile ? [`-state=${options.stateFile}`] : []),
    address,
  );
}

export function attachment(vmid: number, address: string): CommandStep {
  return tfpx("import", "--vmid", String(vmid), "--to", address);
}

/** Undefined if the provider chooses it, and NaN if it cannot be evaluated. */
export function writtenVmid(instance: Instance, type: GuestType): number | undefined {
  const value = instance.argument(type.vmidArgument) ?? NULL;
  return value.kind === "unknown" ? Number.NaN : Math.max(Number(toPlain(value)), 0) || undefined;
}

/** The words for giving an instance a VMID, with the edit if one is proved to change nothing else. */
async function settingVmid(project: Project, instance: Instance, type: GuestType, vmid: number): Promise<Cure> {
  const goal = { address: instance.address, argument: type.vmidArgument, value: number(vmid) };
  const prove = async (): Promise<ReturnType<typeof rewrite>> =>
    rewrite(await editContextOf(project), [goal], { keepsPins: true });
  const proved = remember(offered, project, () => []).push(vmid) <= MOST_EDITS && (await prove().catch(orUserError));
  const edits = (proved && !(proved instanceof UserError) && proved.reached.get(goal)?.edits) || [];
  return {
    text: `set its ${type.vmidArgument} to ${vmid}${edits[0] ? ` at ${locationOf(edits[0])}` : ""}`,
    steps: editing(edits).steps,
  };
}

/** As `settingVmid`, with the next VMID that no guest in sight and no block has. */
export function settingFreeVmid(
  project: Project,
  { instance, type }: Omit<GuestBlock, "provider">,
  cluster: Cluster,
  taken: number,
): Promise<Cure> {
  const used = remember(inUse, project, () => {
    const written = guestBlocks(project.configuration).map((each) => writtenVmid(each.instance, each.type));
    return new Set([...written, ...storedVmids(project)]);
  });
  let vmid = taken + 1;
  while (used.has(vmid) || cluster.guests.has(vmid)) vmid++;
  used.add(vmid);
  return settingVmid(project, instance, type, vmid);
}

/** The words for joining an address that is in state to this guest, in the middle of a sentence. */
async function reattaching(project: Project, managed: ManagedGuest, vmid: number): Promise<Cure> {
  const { address, instance, type } = managed;
  const commands = cure`run ${stateRemoval(project, address)} and then ${attachment(vmid, instance?.address ?? address)}`;
  const written = instance && writtenVmid(instance, type);
  if (!instance || written === undefined || written === vmid || Number.isNaN(written)) return commands;
  const edit = await settingVmid(project, instance, type, vmid);
  // Until the block has that VMID, `import` would refuse, and leave the address out of state.
  return edit.steps.length > 0 ? cure`${edit}, ${commands}` : cure`${edit}, and run tfpx again for the next step`;
}

/** The guests that a state entry's may have become and that no state in reach owns, and the states out of reach. */
export async function restoredAs(
  project: Project,
  managed: ManagedGuest,
  where: LiveCluster,
): Promise<{ restored: Restored[]; unread: readonly Diagnostic[] }> {
  const own = storedVmids(project);
  const found = await findRestored({ ...managed.stored, kind: managed.type.kind }, where, (vmid) => own.has(vmid));
  const vmids = found.map(({ guest }) => guest.vmid);
  const { owners, unread } = await ownersElsewhere(project, where, vmids);
  const free = found.filter(({ guest }) => !owners.has(guest.vmid));
  // Among several, the block's VMID is the owner's choice.
  const written = managed.instance && writtenVmid(managed.instance, managed.type);
  const named = free.filter(({ guest }) => guest.vmid === written);
  return { restored: named.length > 0 ? named : free, unread };
}

export interface Lost {
  /** Empty, or a clause to append that names what was restored. */
  readonly remark: string;
  readonly cures: readonly Cure[];
}

/** What to do about a state entry whose VMID is gone from the cluster, or now belongs to `stranger`. */
export async function explainLost(
  project: Project,
  managed: ManagedGuest,
  where: LiveCluster,
  stranger?: Guest,
): Promise<Lost> {
  const { address, instance, type, stored } = managed;
  const { restored, unread } = instance ? await restoredAs(project, managed, where) : { restored: [], unread: [] };
  const cures: Cure[] = [];
  for (const { guest, verdict } of restored) {
    const words =
      restored.length === 1 ? cure`run ${tfpx("relink", address)}` : await reattaching(project, managed, guest.vmid);
    const isSure = verdict === "same" && restored.length === 1;
    // Only the owner knows whether a likely guest is the one, so a script must not carry that out.
    cures.push(isSure ? cure`To keep it, ${words}.` : cure`If ${guest.vmid} is this guest, ${words.text}.`);
  }
  const [first] = restored;
  const guests = describeGuests(restored.map(({ guest }) => guest));
  const remarks = [
    `; it may have been restored as ${guests}, since ${first?.evidence}`,
    ...unread.map(({ message }) => message),
  ];
  const remark = first ? remarks.join(". ") : "";
  if (first?.verdict === "same") return { remark, cures };
  if (!stranger) {
    cures.push(
      cure`${first ? "Otherwise restore" : "Restore"} it from a backup, or let the next apply create it anew.`,
    );
    return { remark, cures };
  }
  const forget = cure`To leave that guest alone, run ${stateRemoval(project, address)}`;
  const edit =
    instance && writtenVmid(instance, type) === stored.vmid
      ? cure`, and ${await settingFreeVmid(project, { instance, type }, where.cluster, stored.vmid)}`
      : "";
  cures.push(cure`${forget}${edit}.${instance ? " The next apply then creates a new one." : ""}`);
  // A guest that kept its name may only have been given a new network card or UUID.
  if (instance && stranger.type === type.kind && stranger.name === stored.name)
    cures.push(cure`If it is the same guest after all, ${await reattaching(project, managed, stored.vmid)}.`);
  return { remark, cures };
}
