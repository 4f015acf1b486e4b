import type { ChangeSet, Intent } from "../../changes/change-set.ts";
import { digestOf } from "../../changes/file-edits.ts";
import type { LocatedGuest } from "../../project/locate-guests.ts";
import { type Pair, pairWithGuest } from "../../providers/compare.ts";
import { cure, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import { formatPath } from "../../terraform/attribute-path.ts";
import type { Plan } from "../../terraform/plan.ts";
import { type ReadGuest, readGuests } from "../read-guests.ts";
import { type GuestSettings, liveOf } from "./compare.ts";

/** It sets the names in an intent's `observed` apart from those of disks. */
const PREFIX = "setting ";

export function isAboutSettings({ observed = {} }: Intent): boolean {
  return Object.keys(observed).some((name) => name.startsWith(PREFIX));
}

/** A digest, since a key may have more in it than was adopted. */
function observedAt({ withPending, live }: ReadGuest, key: string): string {
  const outsideConfig: Record<string, string | undefined> = {
    pool: live.pool,
    status: String(live.status === "stopped"),
  };
  return digestOf(outsideConfig[key] ?? withPending[key] ?? "");
}

/** It names the argument, so that `--verify` looks at it, and carries what the guest had. */
export function intentFor(guest: ReadGuest, { key, path }: Pair): Intent {
  return {
    address: guest.guest.address,
    argument: formatPath(path),
    observed: { [PREFIX + key]: observedAt(guest, key) },
  };
}

export async function recheckSettings({ intents }: ChangeSet, guests: readonly LocatedGuest[]): Promise<Diagnostic[]> {
  const saved = new Map<string, Intent["observed"]>();
  for (const { address, observed } of intents.filter(isAboutSettings))
    saved.set(address, { ...saved.get(address), ...observed });
  const { reached, unread } = await readGuests(guests.filter(({ guest }) => saved.has(guest.address)));
  const outdated = reached.flatMap((each) => {
    const { address } = each.guest;
    const then = Object.entries(saved.get(address) ?? {}).map(
      ([name, digest]) => [name.slice(PREFIX.length), digest] as const,
    );
    const changed = then.flatMap(([key, digest]) => (observedAt(each, key) === digest ? [] : key));
    const message = `${listed(changed)} changed on the cluster after the change was saved`;
    return changed.length > 0
      ? problem("settings-changed-again", address, message, cure`Run ${tfpx("sync", address)} again.`)
      : [];
  });
  return [...unread, ...outdated];
}

/** Where a plan ends with another value than the guest has, for the settings that were adopted. */
export function plannedSettingFaults(
  adopted: ReadonlyMap<GuestSettings, readonly string[]>,
  { changes }: Plan,
): string[] {
  const planned = new Map(changes.filter(({ isDeposed }) => !isDeposed).map(({ address, after }) => [address, after]));
  return [...adopted].flatMap(([settings, names]) => {
    const { address, type } = settings.guest;
    const after = planned.get(address);
    const pairs = after ? pairWithGuest(type, settings.version, after, liveOf(settings)) : [];
    return pairs
      .filter(({ name, matches }) => !matches && names.includes(name))
      .map(({ name }) => `the plan for ${address} has another ${name} than the guest`);
  });
}
