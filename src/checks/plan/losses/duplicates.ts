import { describeGuests, guestsNamed, matchBlock } from "../../../project/matching.ts";
import { takesOverNamesake } from "../../../providers/creation.ts";
import { type Advice, cure, tfpx } from "../../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../../support/diagnostic.ts";
import { type AffectedGuest, type Evidence, isDestroyed, nameOf } from "../evidence.ts";

interface Explanation {
  readonly because: string;
  readonly advice: Advice;
}

/** A guest that the refresh dropped from state although it exists. */
function lostSightOf(guest: AffectedGuest): Explanation | undefined {
  const { address, stored, found, live, identity, hidden, restored, reattach } = guest;
  if (!stored || found) return undefined;
  if (hidden.has(stored.vmid)) {
    const because = `${nameOf(guest)} exists, but the provider's credentials cannot see it`;
    return { because, advice: `Grant them VM.Audit on /vms/${stored.vmid}.` };
  }
  if (restored[0]) {
    const because = `${nameOf(guest)} seems to have been restored as ${describeGuests(restored.map((each) => each.guest))}: ${restored[0].evidence}`;
    return { because, advice: reattach };
  }
  if (!live || identity?.verdict === "other") return undefined;
  const where = `${nameOf(guest)} is on ${live.node}, but the provider`;
  if (live.node === stored.node) return { because: `${where} could not read it`, advice: "Plan again." };
  return { because: `${where} looked for it on ${stored.node}`, advice: cure`Run ${tfpx("sync-nodes", address)}.` };
}

function alreadyThere(guest: AffectedGuest, { owners }: Evidence): Explanation | undefined {
  const { planned, cluster, hidden, type, reattach } = guest;
  const [owner, another] = [owners.get(planned.vmid), "Give this one another VMID."];
  if (owner && cluster.guests.has(planned.vmid ?? 0))
    return { because: `VMID ${planned.vmid} still belongs to ${owner}`, advice: another };
  if (hidden.has(planned.vmid ?? 0)) return { because: `VMID ${planned.vmid} exists`, advice: another };
  const match = matchBlock({ ...planned, kind: type.kind }, cluster, (vmid) => owners.has(vmid));
  if (match.verdict === "new") return undefined;
  const advice = reattach.length > 0 ? reattach : planned.vmid ? another : "Give this one a VMID, or another name.";
  if (match.verdict === "ambiguous") return { because: `its name fits ${describeGuests(match.guests)}`, advice };
  const { vmid, node, name } = match.guest;
  const because = planned.vmid
    ? `VMID ${vmid} exists on ${node}${name ? ` as ${name}` : ""}`
    : `${planned.name} exists on ${node} as VMID ${vmid}`;
  return { because, advice };
}

/** PVE allows namesakes, so one with a VMID of its own passes for another guest. Without state, nothing could prove more. */
export function namesakeWarnings(guest: AffectedGuest, { owners }: Evidence): Diagnostic[] {
  const { address, action, planned, type, cluster } = guest;
  const byName = matchBlock({ ...planned, vmid: undefined, kind: type.kind }, cluster, (vmid) => owners.has(vmid));
  if (action !== "create" || byName.verdict === "new") return [];
  const namesakes = describeGuests("guests" in byName ? byName.guests : [byName.guest]);
  const message = `${nameOf(guest)} is created, although ${namesakes} is also named ${planned.name}`;
  return [
    warning("namesake", address, message, "If that is this block's guest, answer no, and give the block its VMID."),
  ];
}

/** Such a provider does not ask whose guest it is, or of what kind. A replacement creates a VM too. */
function takenOver(
  { planned, cluster, change, version }: AffectedGuest,
  { guests }: Evidence,
): Explanation | undefined {
  if (!planned.name || !takesOverNamesake(change.type, version)) return undefined;
  const isDoomed = (vmid: number): boolean => guests.some((guest) => guest.found?.vmid === vmid && isDestroyed(guest));
  const victim = guestsNamed(cluster, planned.name).find(({ name, vmid }) => name === planned.name && !isDoomed(vmid));
  return (
    victim && {
      because: `VMID ${victim.vmid} on ${victim.node} is named ${victim.name} too, and this version of the provider would take it for the new VM, stop it and overwrite its config`,
      advice: "Give one of them another name, or upgrade the provider.",
    }
  );
}

/** For every guest that the plan creates, alone or as a replacement. */
export function judgeCreation(guest: AffectedGuest, evidence: Evidence): Diagnostic[] {
  const existing = guest.action === "create" && (lostSightOf(guest) ?? alreadyThere(guest, evidence));
  const found = existing || takenOver(guest, evidence);
  return found
    ? [problem("duplicate-guest", guest.address, `the plan creates a duplicate: ${found.because}`, found.advice)]
    : [];
}

/** For a guest that the refresh dropped, and that the plan does not bring back. */
export function judgeDropped(guest: AffectedGuest, { mode }: Evidence): Diagnostic[] {
  const lost = lostSightOf(guest);
  if (!lost) return [];
  if (mode === "refresh-only") {
    const message = `it would be taken out of state, and the next plan would create a duplicate: ${lost.because}`;
    return [problem("forgotten-guest", guest.address, message, lost.advice)];
  }
  const message = `it would be taken out of state but not destroyed: ${lost.because}`;
  return [warning("forgotten-guest", guest.address, message, "Destroy it in PVE if it should go.")];
}
