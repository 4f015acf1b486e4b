// Finds the volumes that an unfinished `apply --keep-data` has left with a holder. It only reads.
import { hostname } from "node:os";
import { isRunning } from "../../changes/lock.ts";
import { type Cluster, type Guest, isOnline } from "../../pve/cluster.ts";
import { ownerOf, parseDrive } from "../../pve/drives.ts";
import { readGuestConfig } from "../../pve/guest-config.ts";
import { vmidExists } from "../../pve/guests.ts";
import { unique } from "../../support/collections.ts";
import { type Cure, cure, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { ifPossible, orUserError, UserError } from "../../support/errors.ts";
import { listed } from "../../support/text.ts";
import type { Clusters, LiveCluster } from "../clusters.ts";
import { guestBlocks, managedGuests } from "../guests.ts";
import { kindName } from "../matching.ts";
import type { Project } from "../project.ts";
import { KeepJournal } from "./journal.ts";
import { FIRST_HOLDER_VMID, HOLDER_PREFIX, type KeepRecord, type KeptVolume, recordIn } from "./record.ts";

export interface Held {
  readonly record: KeepRecord;
  /** Its cluster and its holder's config. Without them, only this checkout's journal tells of it. */
  readonly live?: { readonly where: LiveCluster; readonly config: Readonly<Record<string, string>> };
  /** Whether the run that wrote the record may still be taking steps. */
  readonly isBusy: boolean;
}

export interface HeldVolumes {
  readonly held: readonly Held[];
  /** Those of other states; all of them, if this state is not known. */
  readonly foreign: readonly Held[];
  /** Holders whose notes cannot be read, and of which this checkout knows nothing. */
  readonly unread: readonly Guest[];
  /** In this checkout's journal, although their holder was never made or is gone. */
  readonly spent: readonly KeepRecord[];
}

export function clusterName({ name, nodes }: Cluster): string {
  return name ?? [...nodes.keys()].join();
}

/** The cluster lists a guest without its name for its first seconds, and while its node is down. */
function mayBeHolder({ vmid, name }: Guest, local: readonly KeepRecord[]): boolean {
  if (local.some(({ holder }) => holder.vmid === vmid)) return true;
  return name?.startsWith(HOLDER_PREFIX) ?? vmid >= FIRST_HOLDER_VMID;
}

/** A process id means something only where the run began, which this checkout's journal proves. */
function isBusy({ run }: KeepRecord, local: readonly KeepRecord[]): boolean {
  const own = local.find((each) => each.run.id === run.id)?.run;
  return !(run.isOver || own?.isOver || (own?.host === hostname() && !isRunning(own.pid)));
}

export async function findHeld(project: Project, clusters: readonly LiveCluster[]): Promise<HeldVolumes> {
  const isOurs = ({ lineage }: KeepRecord): boolean => lineage === project.state?.lineage;
  const local = new KeepJournal(project.options.directory).records().filter(isOurs);
  const byName = new Map(clusters.map((where) => [clusterName(where.cluster), where]));
  const [held, foreign, unread, spent] = [[] as Held[], [] as Held[], [] as Guest[], [] as KeepRecord[]];
  for (const [name, where] of byName) {
    for (const guest of [...where.cluster.guests.values()].filter((each) => mayBeHolder(each, local))) {
      const config = isOnline(where.cluster, guest.node)
        ? await readGuestConfig(where.client, guest, { withPending: true }).catch(orUserError)
        : undefined;
      if (!config || config instanceof UserError) {
        if (!local.some(({ cluster, holder }) => cluster === name && holder.vmid === guest.vmid)) unread.push(guest);
        continue;
      }
      const noted = recordIn(config.description, guest.vmid);
      // A clone of a holder has its notes, and none of the volumes that they name.
      if (noted?.holder.vmid !== guest.vmid) continue;
      const record = { ...noted, holder: { vmid: guest.vmid, node: guest.node } };
      (isOurs(record) ? held : foreign).push({ record, live: { where, config }, isBusy: isBusy(record, local) });
    }
  }
  for (const record of local) {
    const { cluster, holder, run } = record;
    const same = held.find((each) => each.record.cluster === cluster && each.record.holder.vmid === holder.vmid);
    const where = byName.get(cluster);
    const isGone = where?.cluster.quorate && !same && !(await vmidExists(where.client, holder.vmid));
    if (!same && !isGone) held.push({ record, isBusy: isBusy(record, local) });
    else if (same?.record.run.id !== run.id && !isBusy(record, local)) spent.push(record);
  }
  return { held, foreign, unread, spent };
}

/** On the clusters of all its guests. Whoever asks about the guests reports a cluster that cannot be read. */
export async function findHeldIn(project: Project, clusters: Clusters): Promise<HeldVolumes> {
  if (!project.state) return { held: [], foreign: [], unread: [], spent: [] };
  const connections = [
    ...guestBlocks(project.configuration).map((block) => ({ ...block, state: undefined })),
    ...(ifPossible(() => managedGuests(project)) ?? []),
  ].flatMap(
    ({ provider, instance, state }) =>
      ifPossible(() => project.connectionFor(provider, instance, state?.provider)) ?? [],
  );
  const read = await Promise.all(unique(connections).map((each) => clusters.read(each).catch(orUserError)));
  return findHeld(
    project,
    read.flatMap((each) => (each instanceof UserError ? [] : each)),
  );
}

/** Its id on the holder, if that has it. */
export function onHolder({ record, live }: Pick<Held, "record" | "live">, kept: KeptVolume): string | undefined {
  const noted = kept.move ? undefined : kept.volume;
  const volume = live ? parseDrive(live.config[kept.from] ?? "").volume : noted;
  return volume && ownerOf(volume) === record.holder.vmid ? volume : undefined;
}

/** Such as "its scsi1 is ceph:vm-900000101-disk-0 on the holder, VM 900000101 on alder". */
export function whereabouts(held: Pick<Held, "record" | "live">): string {
  const { kind, holder, volumes } = held.record;
  const clauses = volumes.map((kept) => {
    const [parked, { from, volume, move }] = [onHolder(held, kept), kept];
    if (parked) return `its ${from} is ${parked} on the holder`;
    if (move) return `its ${from} is ${volume}, or on the same storage under VMID ${move.vmid}`;
    return `its ${from} is ${volume} on ${kindName(kind)} ${ownerOf(volume)}`;
  });
  return `${listed(clauses, clauses.length)}. The holder is ${kindName(kind)} ${holder.vmid} on ${holder.node}`;
}

export function describeHeld(held: Held): string {
  const what = held.isBusy
    ? `a rebuild with --keep-data is under way or was killed (process ${held.record.run.pid} on ${held.record.run.host})`
    : "a rebuild with --keep-data is unfinished";
  return `${what}: ${whereabouts(held)}${held.live ? "" : ", by this checkout's journal; it cannot be read now"}`;
}

export function howToFinish({ record, live, isBusy }: Held, { isReachable = !!live } = {}): Cure {
  const finish = tfpx("apply", "--keep-data", ...(isBusy ? ["--allow", record.address] : []));
  const first = [
    !isReachable && `${record.holder.node} can be reached`,
    isBusy && "you are sure that this process has ended",
  ];
  const when = listed(first.filter((each) => each !== false));
  return cure`${when ? `When ${when}, run` : "Run"} ${finish} to finish it. Until then, destroy neither the holder nor the guest, and do not apply without tfpx.`;
}

export function explainUnread({ type, vmid, node }: Guest): Diagnostic {
  const message = `${kindName(type)} ${vmid} on ${node} may hold data volumes of an unfinished --keep-data, and cannot be read`;
  return warning(
    "holder-unread",
    undefined,
    message,
    `Create no guest anew until ${node} is back, and do not destroy this one.`,
  );
}

export function explainHeld({ held, unread }: HeldVolumes): Diagnostic[] {
  return [
    ...held.map((each) => problem("volumes-held", each.record.address, describeHeld(each), howToFinish(each))),
    ...unread.map(explainUnread),
  ];
}
