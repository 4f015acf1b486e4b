import * as z from "zod/mini";
import { type Cluster, splitList } from "./cluster.ts";
import { ifUnavailable, PveError } from "./errors.ts";
import { optionalNumber, optionalText } from "./schemas.ts";
import type { Reader } from "./session.ts";

/** An HA group of PVE 7 and 8, or a node-affinity rule of PVE 9. */
export interface HaGroup {
  readonly name: string;
  /** By node; higher wins. Ask `priorityIn`, because a negative rule lists none of its nodes. */
  readonly priorities: ReadonlyMap<string, number>;
  /** For a rule with negative affinity, whose nodes are all but these. */
  readonly avoided?: ReadonlySet<string> | undefined;
  /** Its guests may not run elsewhere, even when all its nodes are down. */
  readonly strict: boolean;
  /** False for a rule that is disabled or that conflicts with another. */
  readonly enforced: boolean;
  /** The VMIDs in a rule. A group lists none: each guest names its group. */
  readonly guests: readonly number[];
  /** For a group. On PVE 9 each guest has this setting. */
  readonly failsBack: boolean;
}

/** Undefined for a node outside the group. */
export function priorityIn({ priorities, avoided }: HaGroup, node: string): number | undefined {
  return avoided && !avoided.has(node) ? 0 : priorities.get(node);
}

/** A resource-affinity rule that HA enforces. */
export interface GuestAffinity {
  readonly name: string;
  readonly keeps: "together" | "apart";
  readonly guests: readonly number[];
}

export interface HaRules {
  /** Groups, then rules. A cluster that is part-way through its upgrade to 9 has both. */
  readonly groups: readonly HaGroup[];
  readonly affinities: readonly GuestAffinity[];
}

const groupsSchema = z.array(
  z.object({ group: z.coerce.string(), nodes: z.string(), restricted: optionalNumber, nofailback: optionalNumber }),
);

const rulesSchema = z.array(
  z.object({
    rule: z.coerce.string(),
    type: z.string(),
    nodes: optionalText,
    resources: optionalText,
    affinity: optionalText,
    strict: optionalNumber,
    disable: optionalNumber,
    errors: z.optional(z.unknown()),
  }),
);

const managerStatusSchema = z.object({
  manager_status: z.optional(z.object({ node_status: z.optional(z.record(z.string(), z.string())) })),
  lrm_status: z.optional(z.record(z.string(), z.object({ mode: optionalText }))),
});

export async function readHaRules(client: Reader): Promise<HaRules> {
  const groups = await client.get(["cluster", "ha", "groups"], groupsSchema).catch((error: unknown) => {
    if (error instanceof PveError && (error.status === 501 || error.reason.includes("migrated to rules"))) return [];
    throw error;
  });
  const rules = (await client.get(["cluster", "ha", "rules"], rulesSchema).catch(ifUnavailable([]))).map((rule) => ({
    ...rule,
    enforced: !rule.disable && !rule.errors,
    guests: splitList(rule.resources).map((sid) => Number(sid.replace(/^\w+:/, ""))),
  }));
  return {
    groups: [
      ...groups.map(({ group, nodes, restricted, nofailback }) => ({
        name: group,
        priorities: prioritiesOf(nodes),
        strict: restricted === 1,
        enforced: true,
        guests: [],
        failsBack: !nofailback,
      })),
      ...rules
        .filter(({ type }) => type === "node-affinity")
        .map(({ rule, nodes, affinity, strict, enforced, guests }) => ({
          name: rule,
          ...(affinity === "negative"
            ? { priorities: new Map(), avoided: new Set(prioritiesOf(nodes).keys()) }
            : { priorities: prioritiesOf(nodes) }),
          strict: strict === 1,
          enforced,
          guests,
          failsBack: true,
        })),
    ],
    affinities: rules
      .filter(({ type, enforced }) => type === "resource-affinity" && enforced)
      .map(({ rule, affinity, guests }) => ({
        name: rule,
        keeps: affinity === "negative" ? "apart" : "together",
        guests,
      })),
  };
}

export async function readHaGroups(client: Reader): Promise<readonly HaGroup[]> {
  return (await readHaRules(client)).groups;
}

function prioritiesOf(nodes: string | null | undefined): Map<string, number> {
  const members = splitList(nodes).map((member) => member.split(":"));
  return new Map(members.map(([node = "", priority = 0]) => [node, Number(priority)]));
}

/** The snapshot with maintenance as the HA manager has it, which is the only place that has it before 8.2.9. */
export async function withMaintenance(client: Reader, cluster: Cluster): Promise<Cluster> {
  const path = ["cluster", "ha", "status", "manager_status"];
  const status = await client.get(path, managerStatusSchema).catch(ifUnavailable(undefined));
  const nodes = [...cluster.nodes].map(([name, node]) => {
    const states = [status?.manager_status?.node_status?.[name], status?.lrm_status?.[name]?.mode];
    return [name, { ...node, maintenance: node.maintenance || states.includes("maintenance") }] as const;
  });
  return { ...cluster, nodes: new Map(nodes) };
}
