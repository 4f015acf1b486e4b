import type { Cluster, ClusterNode } from "../pve/cluster.ts";
import { type HaGroup, priorityIn } from "../pve/ha.ts";
import { UserError } from "../support/errors.ts";
import { MIB } from "../support/files.ts";
import { byteOrder, listed } from "../support/text.ts";

export interface Filters {
  readonly candidates?: readonly string[];
  readonly group?: string;
  /** Each must be active on the node. */
  readonly storage?: readonly string[];
  readonly minFreeMemoryMb?: number;
  /** What the guest itself takes, on top of that minimum. */
  readonly guestMemoryMb?: number;
}

/** All that a choice of node rests on. */
export interface Capacity {
  readonly cluster: Cluster;
  readonly groups: readonly HaGroup[];
  /** MiB by node, for guests that are placed but not yet built. */
  readonly promised?: ReadonlyMap<string, number>;
}

export interface Verdict {
  readonly node: ClusterNode;
  /** Unknown while the node sends no statistics. */
  readonly freeMb: number | undefined;
  /** In the group, if there is one and the node belongs to it. */
  readonly priority: number | undefined;
  /** Why the node is not eligible. */
  readonly objection: string | undefined;
}

/** A verdict on every node, in order of name. */
export function judgeNodes(capacity: Capacity, filters: Filters): Verdict[] {
  const { cluster, groups, promised } = capacity;
  checkCandidates(cluster, filters.candidates ?? []);
  const group = filters.group === undefined ? undefined : findGroup(groups, filters.group);
  const verdicts = [...cluster.nodes.values()].map((node) => {
    const freeMb =
      node.memory && Math.floor((node.memory.total - node.memory.used) / MIB) - (promised?.get(node.name) ?? 0);
    return {
      node,
      freeMb,
      priority: group && priorityIn(group, node.name),
      objection: objectionTo(node, freeMb, filters, cluster),
    };
  });
  // As HA does, leave the group only if it allows that and none of its nodes will do.
  const staysInGroup =
    group?.strict || verdicts.some(({ objection, priority }) => !objection && priority !== undefined);
  if (!group || !staysInGroup) return verdicts;
  return verdicts.map((verdict) =>
    verdict.objection || verdict.priority !== undefined
      ? verdict
      : { ...verdict, objection: `${group.avoided ? "avoided by rule" : "not in group"} ${group.name}` },
  );
}

function objectionTo(
  node: ClusterNode,
  freeMb: number | undefined,
  filters: Filters,
  cluster: Cluster,
): string | undefined {
  const { candidates, storage = [], minFreeMemoryMb, guestMemoryMb = 0 } = filters;
  if (!node.online) return "offline";
  if (node.maintenance) return "in maintenance";
  if (candidates && !candidates.includes(node.name)) return "not among the candidates";
  for (const name of storage) {
    const found = cluster.storages.get(node.name)?.get(name);
    if (!found) return `has no storage ${name}, or the credentials lack Datastore.Audit on it`;
    if (!found.available) return `storage ${name} is not active`;
  }
  if (minFreeMemoryMb === undefined || minFreeMemoryMb + guestMemoryMb === 0) return undefined;
  if (freeMb === undefined) return "does not report its free memory";
  if (freeMb - guestMemoryMb >= minFreeMemoryMb) return undefined;
  const needed = guestMemoryMb ? `the guest's ${guestMemoryMb} and ${minFreeMemoryMb} to spare` : minFreeMemoryMb;
  return `has ${freeMb} MiB free, less than ${needed}`;
}

function checkCandidates({ nodes }: Cluster, candidates: readonly string[]): void {
  const unknown = candidates.filter((name) => !nodes.has(name));
  if (unknown.length === 0) return;
  throw new UserError(
    `candidates: the cluster has no node ${listed(unknown)}`,
    `Choose among ${listed([...nodes.keys()], 32)}.`,
  );
}

function findGroup(groups: readonly HaGroup[], name: string): HaGroup {
  // The upgrade to PVE 9 turns the group G into the rule ha-group-G.
  const group = groups.find((each) => each.name === name) ?? groups.find((each) => each.name === `ha-group-${name}`);
  if (group?.enforced) return group;
  if (group) {
    throw new UserError(
      `group: HA does not enforce the rule ${group.name}, which is disabled or in conflict with another`,
      "Enable or repair it under Datacenter > HA, or use candidates instead.",
    );
  }
  const existing =
    groups.length > 0
      ? `Choose among ${listed(
          groups.map((each) => each.name),
          20,
        )}, or use`
      : "Use";
  throw new UserError(
    `group: the cluster has no HA group or node-affinity rule ${name}`,
    `${existing} candidates instead. On PVE 9 a rule cannot exist before its first guest does.`,
  );
}

/** The eligible nodes of the highest priority, most free memory first. Never empty. */
export function shortlist(verdicts: readonly Verdict[]): [Verdict, ...Verdict[]] {
  const eligible = verdicts.filter(({ objection }) => !objection);
  const highest = Math.max(...eligible.map(({ priority = 0 }) => priority));
  const [best, ...rest] = eligible.filter(({ priority = 0 }) => priority === highest).sort(byFreeMemory);
  if (best) return [best, ...rest];
  throw new UserError(
    ["no node is eligible", ...verdicts.map(({ node, objection }) => `${node.name}: ${objection}`)].join("\n  "),
    "Bring one of them back, or widen the filters.",
  );
}

function byFreeMemory(a: Verdict, b: Verdict): number {
  const free = ({ freeMb = Number.MIN_SAFE_INTEGER }: Verdict): number => freeMb;
  return free(b) - free(a) || byteOrder(a.node.name, b.node.name);
}
