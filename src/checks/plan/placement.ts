// Warnings about where an apply puts a guest. Nothing is lost, but a plan shows neither plainly.
import { configuredNode } from "../../drift/nodes/configured.ts";
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import { command, cure, tfpx } from "../../support/cure.ts";
import { type Diagnostic, warning } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import { differAt, instanceAt } from "./causes.ts";
import { type AffectedGuest, type Evidence, isCreated, nameOf } from "./evidence.ts";

type Updated = Pick<AffectedGuest, "type" | "version" | "change">;

/** The nodes that the plan allows a guest. None if they are known only after apply. */
export function plannedNodes({ type, change }: Updated): string[] {
  return type.nodeArguments.flatMap((name) => change.after?.[name] || []).map(String);
}

/** Whether an update in place migrates a guest from the node that it is on to one of `wanted`. */
export function isMigrated({ type, version, change }: Updated, node: string, wanted: readonly string[]): boolean {
  const forecast = type.forecast({
    version,
    stored: node,
    live: node,
    accepts: (each) => wanted.includes(each),
    isOnline: () => true,
    isTrue: (name) => change.after?.[name] === true,
  });
  return forecast === "migrate";
}

/** A checkout that lacks the commit which followed a move looks just like one whose owner wants the guest moved. */
function migrationWarnings(guest: AffectedGuest, evidence: Evidence): Diagnostic[] {
  const { address, action, type, change, live, stored } = guest;
  const isEdited = type.nodeArguments.some((name) => differAt(change.before, change.after, [name]));
  const wanted = plannedNodes(guest);
  if (action !== "update" || !live || !isEdited || wanted.length === 0) return [];
  if (!isMigrated(guest, live.node, wanted)) return [];
  const way = `from ${live.node} to ${wanted.join(" or ")}`;
  const keep = (...flags: string[]): ReturnType<typeof cure> =>
    cure`To keep it on ${live.node}, run ${tfpx("sync-nodes", address, ...flags)}, and plan again.`;
  if (stored && wanted.includes(stored.node)) {
    const message = `${nameOf(guest)} has moved, and would be migrated back ${way}`;
    return [warning("migrates-guest", address, message, keep())];
  }
  const branch = evidence.branchThatDeclares((configuration: Configuration) => {
    const instance = configuration.instances.get(address);
    const written = instance && configuredNode({ instance, type }, configuration).configured;
    return written?.kind === "known" && written.nodes.includes(live.node);
  });
  if (branch) {
    const message = `${nameOf(guest)} would be migrated back ${way}: this checkout lacks a commit of the branch ${branch}, which keeps it on ${live.node}`;
    const merge = cure`Run ${command("git", "merge", "--no-edit", branch)}, and plan again.`;
    return [warning("migrates-guest", address, message, merge)];
  }
  const pull =
    "If you did not change its node, that is back to where it was: pull the commit that followed its last move.";
  const message = `${nameOf(guest)} would be migrated ${way}`;
  return [warning("migrates-guest", address, message, [pull, keep("--prefer", "cluster")])];
}

/** `external place` has a warning of its own for the guests that it places. */
function maintenanceWarnings(guest: AffectedGuest, { configuration }: Evidence): Diagnostic[] {
  const { address, action, type, cluster, planned } = guest;
  if (!isCreated(guest) || !cluster.nodes.get(planned.node ?? "")?.maintenance) return [];
  const instance = instanceAt(configuration, address);
  if (instance && configuredNode({ instance, type }, configuration).configured.kind === "placed") return [];
  const open = [...cluster.nodes.values()].flatMap(({ name, online, maintenance }) =>
    online && !maintenance ? name : [],
  );
  const message = `${nameOf(guest)} would be ${action === "create" ? "created" : "rebuilt"} on ${planned.node}, which is in maintenance`;
  const other = open.length > 0 ? `, or choose among ${listed(open, 10)}` : "";
  return [warning("node-in-maintenance", address, message, `Plan again when that has ended${other}.`)];
}

export function placementWarnings(guest: AffectedGuest, evidence: Evidence): Diagnostic[] {
  return [...migrationWarnings(guest, evidence), ...maintenanceWarnings(guest, evidence)];
}
