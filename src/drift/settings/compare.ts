import { attributesOf } from "../../hcl/block.ts";
import type { Instance } from "../../hcl/configuration/instance.ts";
import { childrenOf, type Value } from "../../hcl/values.ts";
import { type LiveGuest, type Pair, pairWithGuest, sameValue, UNKNOWN } from "../../providers/compare.ts";
import { pool } from "../../providers/guest-fields.ts";
import type { Version } from "../../providers/version.ts";
import type { PveClient } from "../../pve/client.ts";
import { privilegesOn } from "../../pve/visibility.ts";
import { remember, unique } from "../../support/collections.ts";
import { type Diagnostic, warning } from "../../support/diagnostic.ts";
import { formatPath } from "../../terraform/attribute-path.ts";
import type { Json, JsonObject } from "../../terraform/state.ts";
import type { LoadedModule, Observation } from "../engine.ts";
import { withoutInstance } from "../nodes/configured.ts";
import type { ReadGuest } from "../read-guests.ts";
import { holdsSecret } from "./shown.ts";
import { type SettingSide, StoredPairs, sideOf } from "./sides.ts";
import { Templates } from "./templates.ts";

/** A setting on which the configuration, state and the guest disagree. The guest's value is its pending one, if it has one. */
export interface SettingDifference {
  readonly side: Exclude<SettingSide, "none">;
  readonly configured: Pair;
  /** Absent if state lacks its device. */
  readonly stored: Pair | undefined;
  /** What the guest runs with until its next start, if that is something else. */
  readonly inForce: Json | undefined;
  /** It is neither shown nor adopted. */
  readonly isSecret: boolean;
}

export interface GuestSettings extends ReadGuest {
  readonly version: Version;
  /** The block's arguments, shaped as in state. */
  readonly configured: JsonObject;
  readonly differences: readonly SettingDifference[];
  /** By name, who changed each setting, also one that was not asked for. */
  readonly sides: ReadonlyMap<string, SettingSide>;
  /** The keys that the configuration decides, and that change with the guest's next start. */
  readonly pending: readonly string[];
}

export interface SettingsComparison {
  readonly observed: Observation;
  /** Those that have a difference or a pending change. */
  readonly guests: readonly GuestSettings[];
  /** A problem for each guest that was not read. */
  readonly unread: readonly Diagnostic[];
  readonly warnings: readonly Diagnostic[];
}

const POOLS_HIDDEN = "its pool was not compared, because these credentials cannot see pools";
const GRANT_POOLS = "Grant them Pool.Audit on /pool; the role PVEAuditor has it.";

/** Whether a PVE key is to be compared. */
export type KeyFilter = (key: string) => boolean;

export function liveOf({ live, withPending }: ReadGuest): LiveGuest {
  return { guest: live, config: withPending };
}

function hasMark(value: Value): boolean {
  return !!value.isSensitive || childrenOf(value).some(hasMark);
}

/** State marks a whole block for the password in it, so there its mark counts only if the configuration cannot say. */
function isSensitive({ guest: { instance, state } }: ReadGuest, { path, given }: Pair): boolean {
  const start = formatPath(path);
  const isMarked = ([name, value]: [string, Value]): boolean => name.startsWith(start) && hasMark(value);
  if (state.sensitive.includes(String(path[0])) && (path.length === 1 || given === UNKNOWN)) return true;
  return [...(instance?.arguments() ?? [])].some(isMarked);
}

/** Undefined for a block that is gone. */
function configuredBy(root: LoadedModule, address: string, instance: Instance | undefined): JsonObject | undefined {
  if (!instance) return withoutInstance(address, root.configuration).kind === "absent" ? undefined : UNKNOWN;
  return instance.module.definition.unreadable.length > 0 ? UNKNOWN : attributesOf(instance, UNKNOWN);
}

function inForceOf({ kind, name, field, live, isFound }: Pair, running: readonly Pair[]): Json | undefined {
  const now = running.find((pair) => pair.name === name);
  if (kind !== "value") return !!now?.isFound === isFound ? undefined : (now?.live ?? null);
  return now && field && !sameValue(field, now.live, live) ? now.live : undefined;
}

function compareGuest(root: LoadedModule, read: ReadGuest, selects: KeyFilter): GuestSettings | undefined {
  const { guest, live, current, withPending } = read;
  const { type, state, instance } = guest;
  const configured = configuredBy(root, guest.address, instance);
  if (!configured) return undefined;
  const { version } = root.versionOf(guest.provider);
  const stored = new StoredPairs(pairWithGuest(type, version, state.attributes, liveOf(read)));
  const pair = (config: LiveGuest["config"]): Pair[] =>
    pairWithGuest(
      type,
      version,
      configured,
      { guest: live, config },
      { stored: state.attributes, devices: stored.devices },
    );
  // An attribute that state lacks is not in this version of the provider.
  const isDecided = ({ key, path, given, place }: Pair): boolean =>
    selects(key) &&
    (!!given || (place?.parent?.block.follows ?? String(path[0])) in state.attributes) &&
    !instance?.ignores(formatPath(path));
  const pairs = pair(withPending);
  const running = current === withPending ? undefined : pair(current);
  const sides = new Map<string, SettingSide>();
  const differences = pairs.flatMap((each): SettingDifference[] => {
    const side = sideOf(each, stored);
    if (side !== "none") sides.set(each.name, side);
    if (side === "none" || !isDecided(each)) return [];
    const [applied, inForce] = [stored.named(each.name), running && inForceOf(each, running)];
    const isSecret = isSensitive(read, each) || [each.meant, applied?.meant, each.live, inForce].some(holdsSecret);
    // A refresh brings state along, and does not copy the secret into the journal.
    return isSecret && side === "state" ? [] : [{ side, configured: each, stored: applied, inForce, isSecret }];
  });
  const waiting = running && pairs.filter((each) => !each.left && inForceOf(each, running) !== undefined);
  const pending = unique(waiting?.filter(isDecided).map(({ key }) => key) ?? []);
  return differences.length + pending.length > 0
    ? { ...read, version, configured, differences, sides, pending }
    : undefined;
}

/**
 * A provider may leave a clone its template's value where the block spells out the default, as in `tags = []`.
 * Only the template can tell that from a change on the cluster.
 */
async function withoutInherited(settings: GuestSettings, templates: Templates): Promise<SettingDifference[]> {
  const doubtful = settings.differences.filter(
    ({ side, configured }) => side === "cluster" && configured.left === "inherited",
  );
  const pairs = doubtful.length > 0 ? await templates.pairsFor(settings, settings.version) : [];
  const isTemplates = ({ configured }: SettingDifference): boolean =>
    pairs.some(({ name, field, live }) => name === configured.name && field && sameValue(field, live, configured.live));
  return settings.differences.filter((each) => !(doubtful.includes(each) && isTemplates(each)));
}

/** Without a privilege, PVE lists a guest as if it were in no pool. */
function seemsInNoPool({ configured }: SettingDifference): boolean {
  return configured.key === pool.setting && !configured.isFound;
}

export async function compareSettings(
  observed: Observation,
  selects: KeyFilter = () => true,
): Promise<SettingsComparison> {
  const { reached, unread } = await observed.configs();
  const [templates, privileges] = [new Templates(), new Map<PveClient, Promise<Record<string, number>>>()];
  const seesPools = async (client: PveClient): Promise<boolean> =>
    (await remember(privileges, client, () => privilegesOn(client, "/pool")))["Pool.Audit"] === 1;
  const [guests, warnings] = [[] as GuestSettings[], [] as Diagnostic[]];
  for (const read of reached) {
    const compared = compareGuest(observed.root, read, selects);
    if (!compared) continue;
    const found = await withoutInherited(compared, templates);
    const isPoolHidden = found.some(seemsInNoPool) && !(await seesPools(read.client));
    if (isPoolHidden) warnings.push(warning("settings-unread", read.guest.address, POOLS_HIDDEN, GRANT_POOLS));
    guests.push({ ...compared, differences: found.filter((each) => !(isPoolHidden && seemsInNoPool(each))) });
  }
  return { observed, guests, unread, warnings };
}
