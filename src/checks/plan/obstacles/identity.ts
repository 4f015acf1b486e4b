import { isOnline } from "../../../pve/cluster.ts";
import { transitOf } from "../../../pve/guests.ts";
import { type Advice, command, cure, tfpx } from "../../../support/cure.ts";
import { type Diagnostic, problem } from "../../../support/diagnostic.ts";
import { type AffectedGuest, type Evidence, nameOf } from "../evidence.ts";

/** Whether the VMID in state is not, or not surely, the guest that state describes. */
export function isStranger({ identity, stored, live }: Pick<AffectedGuest, "identity" | "stored" | "live">): boolean {
  const isRenamed = !!stored?.name && !!live?.name && stored.name.toLowerCase() !== live.name.toLowerCase();
  return identity?.verdict === "other" || (identity?.verdict === "unknown" && isRenamed);
}

/** Whatever the owner asked for was meant for the guest in state, where the plan saw it. */
export function judgeTarget(guest: AffectedGuest, { binary }: Evidence): Diagnostic[] {
  const { address, action, found, live, cluster, identity, hidden, reattach, otherOwner } = guest;
  if (!cluster.quorate) {
    const message = "its cluster has no quorum, so nothing that it says about the guest can be trusted";
    return [problem("no-quorum", address, message, "Restore quorum, or name a node of the majority with --endpoint.")];
  }
  if (!found || action === "forget") return [];
  if (live && isStranger(guest)) {
    const verb = action === "none" ? "put in state" : action === "update" ? "changed" : "destroyed";
    const message = `VMID ${live.vmid} now seems to be another guest than ${nameOf(guest)}, and would be ${verb}: ${identity?.evidence}`;
    return [problem("vmid-reused", address, message, reattach.length > 0 ? reattach : "Plan again.")];
  }
  if (otherOwner) {
    const message = `${nameOf(guest)} would be destroyed, but ${otherOwner.label} has it too, as ${otherOwner.address}`;
    const forget = command(...binary, "state", "rm", guest.change.previousAddress ?? address);
    const advice = guest.change.after
      ? "Take it out of one of the two states and configurations."
      : cure`To leave it to that owner, run ${forget}.`;
    return [problem("owned-elsewhere", address, message, advice)];
  }
  if (action === "none") return [];
  const stale = (what: string, advice: Advice = "Plan again."): Diagnostic[] => [
    problem("stale-plan", address, `the plan is out of date: ${nameOf(guest)} ${what}`, advice),
  ];
  if (hidden.has(found.vmid)) {
    const message = `${nameOf(guest)} cannot be checked, because the credentials cannot see it`;
    return [problem("hidden", address, message, `Grant them VM.Audit on /vms/${found.vmid}.`)];
  }
  if (!live) return action === "delete" ? [] : stale("is no longer on the cluster");
  const transit = transitOf(live);
  if (transit) return stale(`is between nodes: ${transit}`, "Plan again when it has arrived.");
  if (live.node !== found.node) {
    const sync = guest.change.after ? tfpx("sync-nodes", address) : tfpx("sync-nodes", address, "--prefer", "cluster");
    return stale(`has moved from ${found.node} to ${live.node}`, cure`Run ${sync}, and plan again.`);
  }
  return isOnline(cluster, live.node)
    ? []
    : stale(
        `is on ${live.node}, which is down`,
        `Plan again once ${live.node} is back or the guest has been recovered.`,
      );
}
