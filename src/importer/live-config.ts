import type { LiveCluster } from "../project/clusters.ts";
import { explainHidden, explainNoQuorum } from "../project/locate-guests.ts";
import type { Guest } from "../pve/cluster.ts";
import { isOnline } from "../pve/cluster.ts";
import { readGuestConfig } from "../pve/guest-config.ts";
import { transitOf, vmidExists } from "../pve/guests.ts";
import { type Advice, mention, tfpx } from "../support/cure.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { orUserError, UserError } from "../support/errors.ts";

export const LISTING = `${mention(tfpx("import"))} lists the guests that can be imported.`;

export const BY_HAND = `write its block by hand, and attach it with ${mention(tfpx("import", "--vmid", "N", "--to", "ADDRESS"))}`;

/** Under these locks, the config is not yet, or no longer, the whole guest. */
const UNSETTLED = /^(create|clone|rollback|destroyed)$/;

/** A guest's config, or why the cluster is no source for it now. */
export async function readSettled(
  { client, cluster }: LiveCluster,
  guest: Guest,
  subject: string,
  withPending: boolean,
): Promise<{ readonly values: Record<string, string> } | Diagnostic> {
  const later = (code: Diagnostic["code"], reason: string, advice: Advice): Diagnostic =>
    problem(code, subject, `not imported: ${reason}`, advice);
  if (!cluster.quorate) return explainNoQuorum({ client, cluster }, subject);
  if (!isOnline(cluster, guest.node))
    return later("node-down", `it is on ${guest.node}, which is down`, "Run tfpx again when that node is back.");
  const transit = transitOf(guest) ?? (UNSETTLED.test(guest.lock ?? "") ? `it is locked (${guest.lock})` : undefined);
  if (transit) return later("in-transit", transit, "Run tfpx again when that has ended.");
  if (guest.status === "unknown")
    return later("unconfirmed", "the cluster cannot say yet whether it runs", "Run tfpx again in a few seconds.");
  const values = await readGuestConfig(client, guest, { withPending }).catch(orUserError);
  return values instanceof UserError ? later("unreadable", values.message, values.cures) : { values };
}

/** For a VMID that the cluster does not list. */
export async function explainUnseen({ client }: LiveCluster, vmid: number): Promise<Diagnostic> {
  const subject = `VMID ${vmid}`;
  // PVE refuses the question for an id below 100.
  return (await vmidExists(client, vmid).catch(orUserError)) === true
    ? explainHidden(vmid, subject)
    : problem("gone", subject, "it is not on the cluster", LISTING);
}
