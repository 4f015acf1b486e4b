import { identityOf } from "../../project/clusters.ts";
import { type Pair, pairWithGuest } from "../../providers/compare.ts";
import type { Version } from "../../providers/version.ts";
import { isOnline } from "../../pve/cluster.ts";
import { type GuestEntries, readGuestEntries } from "../../pve/guest-config.ts";
import { remember } from "../../support/collections.ts";
import { orUserError, UserError } from "../../support/errors.ts";
import { valueAt } from "../../terraform/attribute-path.ts";
import type { ReadGuest } from "../read-guests.ts";

/** The templates that guests were cloned from, each read once. */
export class Templates {
  private readonly entries = new Map<string, Promise<GuestEntries | UserError>>();

  /** A clone's state beside its template. Empty if that is gone or cannot be read. */
  async pairsFor({ guest: { type, state }, cluster, client }: ReadGuest, version: Version): Promise<Pair[]> {
    const source = type.clone?.(version).vmid;
    const template = source ? cluster.guests.get(Number(valueAt(state.attributes, source))) : undefined;
    if (!template || !isOnline(cluster, template.node)) return [];
    const entries = await remember(this.entries, `${identityOf(cluster)} ${template.vmid}`, () =>
      readGuestEntries(client, template).catch(orUserError),
    );
    if (entries instanceof UserError) return [];
    return pairWithGuest(type, version, state.attributes, { guest: template, config: entries.current });
  }
}
