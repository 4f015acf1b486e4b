import { type PlannedChange, takesOverNamesake } from "../../../providers/planned.ts";
import { type Finding, nameOf, type PlanRule, type Suspect, shellWord } from "../evidence.ts";

type Explanation = Pick<Finding, "cause" | "cure">;

/** A guest that the refresh dropped from state although it exists. */
export function lostSightOf(suspect: Suspect): Explanation | undefined {
  const { address, stored, found, cluster, hidden, type } = suspect;
  if (!stored || found) return undefined;
  if (hidden.has(stored.vmid)) {
    return {
      cause: `${nameOf(suspect)} exists, but the provider's credentials cannot see it`,
      cure: `Grant them VM.Audit on /vms/${stored.vmid}.`,
    };
  }
  const live = cluster.guests.get(stored.vmid);
  if (live?.type !== type.kind) return undefined;
  const cause = `${nameOf(suspect)} is on ${live.node}, but the provider looked for it on ${stored.node}`;
  if (live.node !== stored.node) return { cause, cure: `Run \`tfpx sync-nodes ${shellWord(address)}\`.` };
  return { cause: `${nameOf(suspect)} is on ${live.node}, but the provider could not read it`, cure: "Plan again." };
}

function alreadyThere(suspect: Suspect, guests: readonly PlannedChange[]): Explanation | undefined {
  const { address, planned, cluster, hidden, type, version } = suspect;
  const adopt = (vmid: number): string =>
    `If it is this guest, run \`tfpx import --vmid ${vmid} --to ${shellWord(address)}\`.`;
  const ownerOf = (vmid: number): PlannedChange | undefined => guests.find(({ found }) => found?.vmid === vmid);
  const { vmid, name } = planned;
  if (vmid && (cluster.guests.has(vmid) || hidden.has(vmid))) {
    const [live, owner] = [cluster.guests.get(vmid), ownerOf(vmid)];
    if (owner?.change.actions.includes("delete")) return undefined;
    if (owner) return { cause: `VMID ${vmid} belongs to ${owner.address}`, cure: "Give this one another VMID." };
    const where = live ? ` on ${live.node}${live.name ? ` as ${live.name}` : ""}` : "";
    return { cause: `VMID ${vmid} exists${where}`, cure: `${adopt(vmid)} If not, choose another VMID.` };
  }
  // PVE allows namesakes, so one with a VMID of its own is meant to be another guest.
  if (!name || (vmid && !takesOverNamesake(suspect, version))) return undefined;
  const namesake = [...cluster.guests.values()].find(
    (live) =>
      live.name?.toLowerCase() === name.toLowerCase() &&
      live.type === type.kind &&
      (!live.template || planned.isTemplate) &&
      !ownerOf(live.vmid),
  );
  return (
    namesake && { cause: `${name} exists on ${namesake.node} as VMID ${namesake.vmid}`, cure: adopt(namesake.vmid) }
  );
}

/** Such a provider does not ask whose guest it is, or of what kind. A replacement creates a VM too. */
function takenOver(suspect: Suspect, guests: readonly PlannedChange[]): Explanation | undefined {
  const { planned, cluster, change, version } = suspect;
  if (!planned.name || !change.actions.includes("create") || !takesOverNamesake(suspect, version)) return undefined;
  const isDoomed = (vmid: number): boolean =>
    guests.some((guest) => guest.found?.vmid === vmid && guest.change.actions.includes("delete"));
  const victim = [...cluster.guests.values()].find(({ name, vmid }) => name === planned.name && !isDoomed(vmid));
  return (
    victim && {
      cause: `VMID ${victim.vmid} on ${victim.node} is named ${victim.name} too, and this version of the provider would take it for the new VM, stop it and overwrite its config`,
      cure: "Give one of them another name, or upgrade the provider.",
    }
  );
}

export const duplicateGuest: PlanRule = {
  id: "duplicate-guest",
  summary: "a guest is created although it exists",
  check: ({ suspects, guests }) =>
    suspects.flatMap((suspect) => {
      const existing = suspect.action === "create" && (lostSightOf(suspect) ?? alreadyThere(suspect, guests));
      const found = existing || takenOver(suspect, guests);
      return found
        ? { address: suspect.address, cause: `the plan creates a duplicate: ${found.cause}`, cure: found.cure }
        : [];
    }),
};
