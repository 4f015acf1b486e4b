import * as z from "zod/mini";
import { type Cluster, splitList } from "./cluster.ts";
import { ifUnavailable, PveError } from "./errors.ts";
import { optionalNumber, optionalText } from "./schemas.ts";
import type { Reader } from "./session.ts";

/** An HA group of PVE 7 and 8, or a node-affinity rule of PVE 9. */
export interface HaGroup {
  readonly name: string;
  /** By node; higher wins. */
  readonly priorities: ReadonlyMap<string, number>;
  /** Its guests may not run elsewhere, even when all its nodes are down. */
  readonly strict: boolean;
  /** False for a rule that is disabled or that conflicts with another. */
  readonly enforced: boolean;
}

const groupsSchema = z.array(z.object({ group: z.coerce.string(), nodes: z.string(), restricted: optionalNumber }));

const rulesSchema = z.array(
  z.object({
    rule: z.coerce.string(),
    type: z.string(),
    nodes: optionalText,
    strict: optionalNumber,
    disable: optionalNumber,
    errors: z.optional(z.unknown()),
  }),
);

const managerStatusSchema = z.object({
  manager_status: z.optional(z.object({ node_status: z.optional(z.record(z.string(), z.string())) })),
  lrm_status: z.optional(z.record(z.string(), z.object({ mode: optionalText }))),
});

/** Groups, then rules. A cluster that is part-way through its upgrade to 9 has both. */
export async function readHaGroups(client: Reader): Promise<HaGroup[]> {
  const groups = await client.get(["cluster", "ha", "groups"], groupsSchema).catch((error: unknown) => {
    if (error instanceof PveError && (error.status === 501 || error.reason.includes("migrated to rules"))) return [];
    throw error;
  });
  const rules = await client.get(["cluster", "ha", "rules"], rulesSchema).catch(ifUnavailable([]));
  return [
    ...groups.map(({ group, nodes, restricted }) => toGroup(group, nodes, restricted, true)),
    ...rules
      .filter(({ type }) => type === "node-affinity")
      .map(({ rule, nodes, strict, disable, errors }) => toGroup(rule, nodes ?? "", strict, !disable && !errors)),
  ];
}

function toGroup(name: string, nodes: string, strict: number | null | undefined, enforced: boolean): HaGroup {
  const members = splitList(nodes).map((member) => member.split(":"));
  const priorities = new Map(members.map(([node = "", priority = 0]) => [node, Number(priority)]));
  return { name, priorities, strict: strict === 1, enforced };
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
