// Whether PVE would move a guest, and whether it could run where it lands. It asks nothing.

import type { Cluster, Guest } from "../../pve/cluster.ts";
import { type Drive, holdsDrive, kindOf, notedSize, parseDrive, storageOf } from "../../pve/drives.ts";
import type { HaMembership } from "../../pve/guest-config.ts";
import type { ReplicationJob } from "../../pve/guests.ts";
import { type HaRules, priorityIn } from "../../pve/ha.ts";
import type { GuestStatus, Mappings } from "../../pve/migration.ts";
import { MIB } from "../../support/files.ts";
import { listed } from "../../support/text.ts";

/** All that is read for one guest and one node that it might go to. */
export interface Journey extends GuestStatus {
  readonly cluster: Cluster;
  readonly guest: Guest;
  readonly to: string;
  readonly config: Readonly<Record<string, string>>;
  readonly mayMigrate: boolean;
  readonly bridges: { readonly here: ReadonlySet<string>; readonly there: ReadonlySet<string> };
  readonly mappings: Mappings | undefined;
  readonly hasSnapshots: boolean;
  readonly replication: readonly ReplicationJob[];
  /** Absent unless HA manages the guest. */
  readonly ha: (HaMembership & HaRules) | undefined;
}

/** The other moves of the run. */
export interface Convoy {
  /** Those that come before this one. */
  readonly earlier: readonly Journey[];
  /** By VMID, the nodes that each guest of the run may go to. */
  readonly bound: ReadonlyMap<number, readonly string[]>;
}

export interface Obstacle {
  /** A clause. */
  readonly reason: string;
  readonly advice: string;
}

const mib = (bytes: number): string => `${Math.ceil(bytes / MIB)} MiB`;
const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

/** What can be told from the cluster's list alone. With one of these, there is no use in asking the nodes for more. */
export function nodeObstacle({ nodes }: Cluster, guest: Guest, to: string): Obstacle | undefined {
  const node = nodes.get(to);
  const again = "Run tfpx again when that has ended.";
  if (!node)
    return { reason: `the cluster has no node ${to}`, advice: `Write one of ${listed([...nodes.keys()], 32)}.` };
  if (!node.online) return { reason: `${to} is offline`, advice: `Bring ${to} back, or write another node.` };
  if (node.maintenance) return { reason: `${to} is in maintenance`, advice: again };
  if (!nodes.get(guest.node)?.online)
    return { reason: `its own node ${guest.node} is offline`, advice: "Bring that node back, or let HA recover it." };
  return guest.lock ? { reason: `it is locked (${guest.lock})`, advice: again } : undefined;
}

interface Volume {
  readonly key: string;
  readonly drive: Drive;
  readonly storage: string | undefined;
  readonly isLocal: boolean;
}

function volumesOf({ config, cluster, guest }: Journey): Volume[] {
  return Object.entries(config).flatMap(([key, text]) => {
    if (!holdsDrive(key) && key !== "vmstate") return [];
    const drive = parseDrive(text);
    const storage = storageOf(drive.volume);
    const isShared = drive.options.shared === "1" || cluster.storages.get(guest.node)?.get(storage ?? "")?.shared;
    return drive.volume === "none" ? [] : { key, drive, storage, isLocal: !isShared };
  });
}

/** The volumes that the move copies. */
export function localVolumes(journey: Journey): Volume[] {
  return volumesOf(journey).filter(({ isLocal, storage, drive }) => isLocal && storage && kindOf(drive) !== "cdrom");
}

/** By the size in each drive's note. A replica has its copy already. */
export function bytesToCopy(journey: Journey, storage?: string): number {
  const isReplica = journey.replication.some(({ target }) => target === journey.to);
  return sum(
    localVolumes(journey)
      .filter((each) => (!storage || each.storage === storage) && !(isReplica && each.drive.options.replicate !== "0"))
      .map(({ drive }) => notedSize(drive) ?? 0),
  );
}

function* volumeObstacles(journey: Journey, { earlier }: Convoy): Iterable<Obstacle> {
  const { cluster, guest, to } = journey;
  for (const { key, drive, storage, isLocal } of volumesOf(journey)) {
    const { volume } = drive;
    const [here, there] = [guest.node, to].map((node) => cluster.storages.get(node)?.get(storage ?? ""));
    const content = guest.type === "lxc" ? "rootdir" : "images";
    const enable = `Make ${storage} usable on ${to}, or move the disks on it to a storage that both nodes have.`;
    if (storage && !here) {
      yield { reason: `its storage ${storage} is not listed`, advice: `Grant Datastore.Audit on /storage/${storage}.` };
    } else if (isLocal && kindOf(drive) === "cdrom") {
      yield { reason: `${key} holds ${volume}, which is local`, advice: "Eject it, or keep it on shared storage." };
    } else if (!storage) {
      const advice = "Remove it, or mark it shared=1 if every node has that path.";
      if (isLocal) yield { reason: `${key} passes ${volume} through from ${guest.node}`, advice };
    } else if (!there?.available) {
      yield { reason: there ? `${storage} is not active on ${to}` : `${to} has no storage ${storage}`, advice: enable };
    } else if (isLocal && !there.content.includes(content)) {
      yield { reason: `${storage} does not take ${content} on ${to}`, advice: enable };
    } else if (isLocal && /[:/]base(vol)?-\d+-[^/]+\//.test(volume)) {
      yield { reason: `${key} is a linked clone on local storage`, advice: "Move that disk to shared storage first." };
    } else if (isLocal && there.free !== undefined) {
      const free = there.free - sum(earlier.map((each) => (each.to === to ? bytesToCopy(each, storage) : 0)));
      const needed = bytesToCopy(journey, storage);
      const reason = `its disks need ${mib(needed)} of ${storage}, and ${to} would have ${mib(Math.max(free, 0))} free`;
      if (needed > free) yield { reason, advice: "Make room there." };
    }
  }
}

function* liveCopyObstacles(journey: Journey): Iterable<Obstacle> {
  const { guest, to, isRunning, replication, hasSnapshots } = journey;
  if (guest.type !== "qemu" || !isRunning || localVolumes(journey).length === 0) return;
  if (replication.length === 0 && hasSnapshots) {
    const reason = "it runs, and has snapshots and local disks that are not replicated";
    yield { reason, advice: "Delete the snapshots, or shut it down." };
  }
  if (replication.length > 0 && !replication.some(({ target }) => target === to))
    yield { reason: `it runs, and is not replicated to ${to}`, advice: `Replicate it to ${to}, or shut it down.` };
}

function* deviceObstacles({ config, guest, to, isRunning, mappings }: Journey): Iterable<Obstacle> {
  for (const [key, value] of Object.entries(config)) {
    const isDevice = /^((hostpci|usb|serial|parallel|virtiofs|dev)\d+|ivshmem)$/.test(key);
    if (!isDevice || /^socket$|(^|,|host=)spice(,|$)/.test(value)) continue;
    if (!/(^|,)mapping=/.test(value) && !key.startsWith("virtiofs"))
      yield { reason: `${key} passes a device of ${guest.node} through`, advice: "Remove the device first." };
    else if (!mappings || mappings.missingOnTarget.includes(key))
      yield { reason: `PVE shows no mapping for ${key} on ${to}`, advice: `Add ${to} to that mapping.` };
    else if (isRunning && !mappings.liveMigratable.includes(key))
      yield { reason: `it runs with the mapped device ${key}`, advice: "Shut it down first." };
  }
}

/** Those of its bridges that the target does not show. */
export function bridgesUnseen({ config, bridges }: Journey): string[] {
  const used = Object.entries(config).flatMap(
    ([key, value]) => (/^net\d+$/.test(key) && /(?:^|,)bridge=([^,]+)/.exec(value)?.[1]) || [],
  );
  return used.filter((bridge) => !bridges.there.has(bridge));
}

function* capacityObstacles(journey: Journey, { earlier }: Convoy): Iterable<Obstacle> {
  const { cluster, to, isRunning, memory, bridges } = journey;
  // One that its own node does not show either is hidden from these credentials.
  for (const bridge of bridgesUnseen(journey).filter((each) => bridges.here.has(each)))
    yield { reason: `${to} has no bridge ${bridge}`, advice: `Create ${bridge} on ${to}.` };
  if (!isRunning) return;
  const reported = cluster.nodes.get(to)?.memory;
  const running = earlier.filter((each) => each.isRunning && each.to === to);
  const free = reported && reported.total - reported.used - sum(running.map((each) => each.memory));
  if (free === undefined) {
    yield { reason: `${to} does not report its free memory`, advice: `Check pvestatd on ${to}, and Sys.Audit on it.` };
  } else if (memory > free) {
    const reason = `it needs ${mib(memory)} of memory, and ${to} would have ${mib(Math.max(free, 0))} free`;
    yield { reason, advice: "Make room there, or write another node." };
  }
}

function* haObstacles({ cluster, guest, to, isRunning, ha }: Journey, { earlier, bound }: Convoy): Iterable<Obstacle> {
  if (!ha) return;
  if (guest.haState === "error" || guest.haState === "freeze")
    yield { reason: `its HA state is ${guest.haState}`, advice: "Settle that under Datacenter > HA." };
  const group = ha.groups.find(
    ({ name, guests, enforced }) => enforced && (name === ha.group || guests.includes(guest.vmid)),
  );
  if (group) {
    const rank = (node: string): number => priorityIn(group, node) ?? -1;
    const better = [...cluster.nodes.values()].filter(
      ({ name, online, maintenance }) => online && !maintenance && rank(name) > rank(to),
    );
    const advice = `Change ${group.name} under Datacenter > HA, or write a node that it prefers.`;
    const preferred = listed(better.map(({ name }) => name));
    if (group.strict && rank(to) < 0) yield { reason: `the HA rule ${group.name} keeps it off ${to}`, advice };
    else if (isRunning && group.failsBack && ha.failsBack && better.length > 0)
      yield { reason: `the HA rule ${group.name} prefers ${preferred}, so HA would move it away again`, advice };
  }
  const nodeOf = (vmid: number): string | undefined =>
    earlier.find((each) => each.guest.vmid === vmid)?.to ?? cluster.guests.get(vmid)?.node;
  for (const { name, keeps, guests } of ha.affinities.filter((rule) => rule.guests.includes(guest.vmid))) {
    for (const other of guests.filter((vmid) => vmid !== guest.vmid)) {
      if (keeps === "apart" && nodeOf(other) === to) {
        const reason = `the HA rule ${name} keeps it apart from guest ${other}, which would be on ${to}`;
        yield { reason, advice: "Move that guest first, or write another node." };
      } else if (keeps === "together" && nodeOf(other) !== to && !bound.get(other)?.includes(to)) {
        const reason = `the HA rule ${name} would take guest ${other} along, which this run does not move there`;
        yield { reason, advice: `Write ${to} for both and move them in one run, or change the rule.` };
      }
    }
  }
}

export function obstaclesTo(journey: Journey, convoy: Convoy): Obstacle[] {
  const { vmid } = journey.guest;
  const denied = { reason: "these credentials may not migrate it", advice: `Grant VM.Migrate on /vms/${vmid}.` };
  const all = [
    ...(journey.mayMigrate ? [] : [denied]),
    ...volumeObstacles(journey, convoy),
    ...liveCopyObstacles(journey),
    ...deviceObstacles(journey),
    ...capacityObstacles(journey, convoy),
    ...haObstacles(journey, convoy),
  ];
  return [...new Map(all.map((each) => [each.reason, each])).values()];
}
