// A replacement destroys first. So whatever would make its second half fail must be found before the first.
import { guestsNamed } from "../../../project/matching.ts";
import { cloneSourceOf, storagesOf } from "../../../providers/creation.ts";
import { actionOf, type ResourceHistory } from "../../../providers/planned.ts";
import { attachedTypeOf, haTypeOf, providerOf } from "../../../providers/registry.ts";
import type { Cluster } from "../../../pve/cluster.ts";
import { isOnline } from "../../../pve/cluster.ts";
import { cure, tfpx } from "../../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../../support/diagnostic.ts";
import { listed } from "../../../support/text.ts";
import type { ResourceChange } from "../../../terraform/plan.ts";
import { instanceAt } from "../causes.ts";
import { addToList } from "../cures.ts";
import { type AffectedGuest, type Evidence, isCreated, isDestroyed, nameOf } from "../evidence.ts";

type Obstacle = readonly [because: string, advice: string];

function nodeObstacle(cluster: Cluster, node: string | undefined): Obstacle | undefined {
  if (node === undefined || isOnline(cluster, node)) return undefined;
  return cluster.nodes.has(node)
    ? [`${node} is down`, `Plan again once ${node} is back, or choose another node.`]
    : [`the cluster has no node ${node}`, `Choose among ${listed([...cluster.nodes.keys()], 10)}.`];
}

function vmidObstacle(guest: AffectedGuest): Obstacle | undefined {
  const { planned, found, cluster, hidden, change } = guest;
  const isFreedFirst = planned.vmid === found?.vmid && change.actions[0] === "delete";
  if (!planned.vmid || isFreedFirst || !(cluster.guests.has(planned.vmid) || hidden.has(planned.vmid)))
    return undefined;
  const holder = planned.vmid === found?.vmid ? "still that of the old guest" : "taken";
  return [`VMID ${planned.vmid} is ${holder}`, "Give the new guest another VMID."];
}

function sourceObstacle(guest: AffectedGuest, { guests }: Evidence): Obstacle | undefined {
  const { change, version, cluster, hidden, type, planned } = guest;
  const source = cloneSourceOf(change.type, change.after ?? {}, version, change.afterUnknown);
  if (!source || hidden.has(source.vmid ?? 0)) return undefined;
  const fits = ({ vmid, name }: { vmid?: number; name?: string | undefined }): boolean =>
    source.vmid ? vmid === source.vmid : name === source.name;
  if (guests.some((other) => other.address !== guest.address && isCreated(other) && fits(other.planned)))
    return undefined;
  const candidates = (
    source.vmid ? [cluster.guests.get(source.vmid) ?? []].flat() : guestsNamed(cluster, source.name)
  ).filter((each) => each.type === type.kind && fits(each));
  const live =
    candidates.find(({ node }) => node === planned.node) ??
    candidates.find(({ node }) => isOnline(cluster, node)) ??
    candidates[0];
  const [template, choose] = [`its template ${source.vmid ?? source.name}`, "Name a template that exists."];
  if (!live) return [`${template} is not on the cluster, or cannot be seen`, choose];
  if (guests.some((other) => isDestroyed(other) && other.found?.vmid === live.vmid))
    return [`this plan destroys ${template}`, choose];
  if (!isOnline(cluster, live.node))
    return [`${template} is on ${live.node}, which is down`, `Plan again once ${live.node} is back.`];
  if (!source.node || source.node === live.node) return undefined;
  return [
    `${template} is on ${live.node}, and would be looked for on ${source.node}`,
    `Name ${live.node} as the template's node.`,
  ];
}

function storageObstacle({ change, cluster, planned: { node } }: AffectedGuest): Obstacle | undefined {
  const here = cluster.storages.get(node ?? "");
  // Credentials that see no storage at all cannot tell.
  const missing = here?.size
    ? storagesOf(change.type, change.after ?? {}).find((name) => !here.get(name)?.available)
    : undefined;
  return missing
    ? [
        `the storage ${missing} is not available on ${node}, or cannot be seen`,
        `Make it available on ${node}, or choose another.`,
      ]
    : undefined;
}

/** A new guest that fails costs nothing, so only its node is checked. */
export function judgeFeasibility(guest: AffectedGuest, evidence: Evidence): Diagnostic[] {
  const { address, action, cluster, planned } = guest;
  const byNode = nodeObstacle(cluster, planned.node);
  if (action === "create")
    return byNode
      ? [problem("cannot-create", address, `${nameOf(guest)} cannot be created: ${byNode[0]}`, byNode[1])]
      : [];
  const [because, advice = ""] =
    byNode ?? vmidObstacle(guest) ?? sourceObstacle(guest, evidence) ?? storageObstacle(guest) ?? [];
  return because
    ? [
        problem(
          "cannot-rebuild",
          address,
          `${nameOf(guest)} is to be replaced, but the rebuild cannot finish: ${because}`,
          advice,
        ),
      ]
    : [];
}

/** An update that migrates a guest to a node that is down fails half-way. */
export function judgeMigration(guest: AffectedGuest): Diagnostic[] {
  const { address, cluster, planned, stored, found } = guest;
  const [because, advice = ""] = (planned.node !== found?.node && nodeObstacle(cluster, planned.node)) || [];
  if (!because) return [];
  const follow =
    planned.node === stored?.node && cure`Run ${tfpx("sync-nodes", address)} to keep it on ${found?.node ?? ""}.`;
  return [
    problem(
      "cannot-migrate",
      address,
      `${nameOf(guest)} would be migrated to ${planned.node}, but ${because}`,
      follow || advice,
    ),
  ];
}

/** The apply would fail half-way, having taken the file out of state. */
export function judgeFile({ change }: ResourceHistory, { fileClusters }: Evidence): Diagnostic[] {
  const cluster = fileClusters.get(change.address);
  const node = change.after?.[providerOf(change.type)?.fileTypes.get(change.type)?.nodeArgument ?? ""];
  const obstacle = cluster && typeof node === "string" ? nodeObstacle(cluster, node) : undefined;
  return obstacle
    ? [problem("cannot-create", change.address, `the file cannot be created: ${obstacle[0]}`, obstacle[1])]
    : [];
}

/** What PVE deletes along with this VMID, if the resource describes such a thing. */
function deletedWith(vmid: number, { type, before, after }: ResourceChange): "ha" | "firewall" | undefined {
  const id = before?.[haTypeOf(type)?.guestArgument ?? ""];
  if (String(id).replace(/^\w+:/, "") === String(vmid)) return "ha";
  const attached = attachedTypeOf(type)?.type;
  return attached?.role === "route" && attached.read(after ?? {})?.vmid === vmid ? "firewall" : undefined;
}

const LEFT_OUT = {
  ha: { code: "leaves-ha", loss: "leaves HA", aim: "keep it under HA" },
  firewall: { code: "loses-firewall", loss: "loses firewall settings", aim: "give them to the new guest" },
} as const;

/** Destroying a guest takes it out of HA and deletes its firewall, and only the next plan would notice. */
export function leftOutWarnings(guest: AffectedGuest, evidence: Evidence): Diagnostic[] {
  const { address, found } = guest;
  if (!found || !isDestroyed(guest) || !isCreated(guest)) return [];
  return [...evidence.resources.values()].flatMap(({ change }) => {
    const deleted = ["none", "update"].includes(actionOf(change)) && deletedWith(found.vmid, change);
    if (!deleted) return [];
    const { code, loss, aim } = LEFT_OUT[deleted];
    const [own, holder] = [
      instanceAt(evidence.configuration, address),
      instanceAt(evidence.configuration, change.address),
    ];
    const key = own?.key === undefined ? "" : typeof own.key === "number" ? "[count.index]" : "[each.key]";
    const advice =
      own && own.module === holder?.module && (!key || own.key === holder.key)
        ? cure`To ${aim}, ${addToList(change.address, "replace_triggered_by", [`${own.name}${key}.id`], evidence)}.`
        : "Apply a second time to put that back. For next time, give that resource a replace_triggered_by on the guest's id.";
    return warning(
      code,
      address,
      `${nameOf(guest)} ${loss} when it is replaced, because ${change.address} is not replaced with it`,
      advice,
    );
  });
}
