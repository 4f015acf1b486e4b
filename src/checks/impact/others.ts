// Resources that are no guests, but whose change reaches one.
import { sizeIn, textIn } from "../../providers/attributes.ts";
import { separateDisk } from "../../providers/disks.ts";
import { actionOf, type ResourceHistory } from "../../providers/planned.ts";
import { haTypeOf, isUnknownType } from "../../providers/registry.ts";
import { formatSize } from "../../pve/sizes.ts";
import { groupBy } from "../../support/collections.ts";
import { isUnknownAt, type ResourceChange } from "../../terraform/plan.ts";
import { Causes } from "../plan/causes.ts";
import type { Evidence } from "../plan/evidence.ts";
import { Discretion } from "./discretion.ts";
import type { GuestImpact } from "./impact.ts";

type Outcome = Pick<GuestImpact, "effects"> & Partial<Pick<GuestImpact, "vmid" | "unknown">>;

const vmidIn = (text = ""): number | undefined => Number(/\d+(?= |$)/.exec(text)?.[0]) || undefined;

function ofSeparateDisk(change: ResourceChange, discretion: Discretion): Outcome | undefined {
  const place = change.before && separateDisk(change.type, change.before);
  if (!place || !change.actions.includes("delete")) return undefined;
  const [slot = "", volume] = [place.split(" ")[1], discretion.volume(textIn(change.before?.volume) ?? "its volume")];
  const bytes = discretion.showsSizes ? sizeIn(change.before?.size) : undefined;
  const message = `detaches ${volume} (${slot}, ${bytes ? formatSize(bytes) : "size unknown"})`;
  return { vmid: vmidIn(place), effects: [{ kind: "detach-volume", message, volume, bytes, settings: [slot] }] };
}

function ofHaResource(change: ResourceChange): Outcome | undefined {
  const type = haTypeOf(change.type);
  if (!type || !change.after) return undefined;
  const [old, state] = [change.before, change.after].map((attributes) => attributes?.[type.stateArgument]);
  const isStopping = (value: unknown): boolean => value === "stopped" || value === "disabled";
  const isDoubtful = isUnknownAt(change, [type.stateArgument]);
  if (isStopping(old) || !(isDoubtful || isStopping(state))) return undefined;
  const message = `${isDoubtful ? "may stop" : "stops"} if it is running, for its HA state`;
  const vmid = vmidIn(textIn(change.after[type.guestArgument]));
  return { vmid, effects: [{ kind: "stop", message, isDoubtful, settings: [type.stateArgument] }] };
}

function ofUnknownType(change: ResourceChange): Outcome | undefined {
  if (!isUnknownType(change.type) || ["create", "forget"].includes(actionOf(change))) return undefined;
  return {
    effects: [{ kind: "restart", message: "may restart or stop a guest", isDoubtful: true }],
    unknown: [`tfpx does not know the type ${change.type}`],
  };
}

export function impactOfOther({ change }: ResourceHistory): GuestImpact[] {
  if (change.mode !== "managed" || actionOf(change) === "none" || !change.type.startsWith("proxmox_")) return [];
  const discretion = new Discretion(change);
  const outcome = ofSeparateDisk(change, discretion) ?? ofHaResource(change) ?? ofUnknownType(change);
  if (!outcome) return [];
  const vmid = discretion.hides(outcome.vmid) ? undefined : outcome.vmid;
  const rest = { isRunning: undefined, notes: [], unknown: [], replaces: [] };
  return [{ address: change.address, name: vmid ? `guest ${vmid}` : "", ...rest, ...outcome, vmid }];
}

/** By a guest's address, the other resources that are replaced because it changes. */
export function replacedThrough({ resources, evaluations }: Evidence): Map<string, string[]> {
  // The guard's own trail ends at a resource that is allowed.
  const causes = new Causes(resources, evaluations, () => false);
  const links = [...resources.values()]
    .filter(({ change }) => actionOf(change) === "replace")
    .flatMap((resource) => {
      const sources = new Set([
        ...causes.editsBehind(resource).map((edit) => edit.resource.change.address),
        ...causes.ofChange(resource).flatMap(({ through }) => through),
      ]);
      sources.delete(resource.change.address);
      return [...sources].map((source) => ({ source, replaced: resource.change.address }));
    });
  return new Map(
    [...groupBy(links, ({ source }) => source)].map(([source, group]) => [
      source,
      group.map(({ replaced }) => replaced),
    ]),
  );
}
