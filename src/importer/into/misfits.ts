// Where an instance that is not in state yet differs from the guest that it is meant for.
import { argumentsFor, fits, inStyleOf, meant, ownPath, spelled, written } from "../../drift/disks/attributes.ts";
import { comparable } from "../../drift/disks/differences.ts";
import { nodeArgumentOf } from "../../drift/nodes/configured.ts";
import { argumentEdits } from "../../drift/settings/requests.ts";
import { holdsSecret } from "../../drift/settings/shown.ts";
import { attributesOf } from "../../hcl/block.ts";
import { NULL, toPlain } from "../../hcl/values.ts";
import type { GuestBlock } from "../../project/guests.ts";
import { type LiveGuest, pairWithGuest, UNKNOWN } from "../../providers/compare.ts";
import { diskLayoutOf, disksIn } from "../../providers/disks.ts";
import { POWER } from "../../providers/guest-fields.ts";
import type { Version } from "../../providers/version.ts";
import { kindOf, notedSize, slotOrder } from "../../pve/drives.ts";
import { toGuestDisks } from "../../pve/guest-disks.ts";
import type { ArgumentEdit } from "../../rewrite/reshape.ts";
import { unique } from "../../support/collections.ts";
import { formatPath } from "../../terraform/attribute-path.ts";
import type { JsonObject } from "../../terraform/state.ts";

export interface Misfit {
  /** As PVE calls it, such as `memory`, `net0.tag` or `scsi1`. */
  readonly name: string;
  /** What the next apply does about it. `worse` is to move or replace the guest, or to touch its disks. */
  readonly effect: "nothing" | "update" | "worse";
  /** Absent if no block can say it. */
  readonly edit: ArgumentEdit | undefined;
  /** Nobody misses it in a block, as with a MAC address that PVE made up. */
  readonly isMinor?: boolean | undefined;
}

export interface Comparison {
  readonly misfits: readonly Misfit[];
  /** The paths of the arguments that the cluster bears out. */
  readonly confirmed: readonly string[];
}

/** One thing that was compared. */
type Finding = Misfit | string;

/** An argument may be unknown only because the entry lacks an attribute. If it stays so, it is reported by its path. */
function unsettled(name: string, edit: ArgumentEdit | undefined): Misfit {
  return { name, effect: "nothing", edit, isMinor: true };
}

function identityFindings({ instance, type }: GuestBlock, { guest }: LiveGuest): Finding[] {
  const node = nodeArgumentOf(instance, type.nodeArguments);
  const [nodes, vmid] = [node, type.vmidArgument].map((path) => toPlain(instance.argument(path) ?? NULL));
  const set = (path: string, value: string | number | string[]): ArgumentEdit => ({ kind: "set", path, value });
  const onNode = unsettled("node", set(node, node === type.nodeList ? [guest.node] : guest.node));
  return [
    [nodes].flat().includes(guest.node) ? node : { ...onNode, ...(nodes !== undefined && { effect: "worse" }) },
    Number(vmid) === guest.vmid
      ? type.vmidArgument
      : {
          name: "vmid",
          effect: Number(vmid) > 0 ? "worse" : "nothing",
          edit: set(type.vmidArgument, guest.vmid),
          isMinor: true,
        },
  ];
}

function settingFindings({ type }: GuestBlock, version: Version, attributes: JsonObject, live: LiveGuest): Finding[] {
  return pairWithGuest(type, version, attributes, live).flatMap((pair): Finding[] => {
    const { name, path, matches, agrees, change, given, isExpressible, isFound, field } = pair;
    if (matches) return [formatPath(path)];
    if (agrees && !isFound) return [];
    const [edit] = isExpressible && !holdsSecret(pair.live) ? argumentEdits([{ configured: pair }]) : [];
    if (given === UNKNOWN) return [unsettled(name, edit)];
    const effect = agrees ? "nothing" : change === "replace" || change === "create-only" ? "worse" : "update";
    return [{ name, effect, edit, isMinor: field?.type.isGenerated || name === POWER.setting }];
  });
}

function diskFindings(
  { instance }: GuestBlock,
  version: Version,
  attributes: JsonObject,
  { config }: LiveGuest,
): Finding[] {
  const live = toGuestDisks(Object.entries(config).map(([key, value]) => ({ key, value })));
  const layout = diskLayoutOf(instance.resourceType, version, attributes, {}, live);
  const declared = disksIn(instance.resourceType, attributes, live) ?? [];
  return unique([...declared.map(({ slot }) => slot), ...live.slots.keys()]).flatMap((slot): Finding[] => {
    const [schema, disk, drive] = [
      layout?.of(slot),
      declared.find((each) => each.slot === slot),
      live.slots.get(slot)?.drive,
    ];
    const attached = drive && kindOf(drive) === "volume" ? { slot, drive, bytes: notedSize(drive) } : undefined;
    const misfit = (edit: ArgumentEdit | undefined, name = slot): Misfit[] => [{ name, effect: "worse", edit }];
    if (!schema || disk?.isIgnored || (!disk && slot === "rootfs")) return [];
    if (disk?.kind === "other") return attached ? misfit(undefined) : [];
    if (!attached) return disk ? misfit({ kind: "remove", path: formatPath(ownPath(disk, declared)) }) : [];
    if (!disk) {
      const index = declared.filter(
        ({ path, slot: other }) => path[0] === schema.blocks[0] && slotOrder(other, slot) < 0,
      ).length;
      const path = formatPath(schema.blocks.flatMap((name) => [name, schema.blocks.length === 1 ? index : 0]));
      const defaults = new Map(schema.fields.map((field) => [field.name, spelled(field, attached)]));
      return misfit({ kind: "add", path, values: argumentsFor(schema, attached), defaults, accepts: () => false });
    }
    return comparable(schema).flatMap((field): Finding[] => {
      const [path, old] = [`${formatPath(disk.path)}.${field.name}`, written(disk, field)];
      if (fits(field, meant(disk, field), field.read(attached))) return [path];
      const value = spelled(field, attached, old);
      const isText = schema.hasTextSize && field.role === "size";
      const edit: ArgumentEdit = { kind: "set", path, value: isText ? value : inStyleOf(old, value) };
      return old === UNKNOWN ? [unsettled(`${slot}.${field.name}`, edit)] : misfit(edit, `${slot}.${field.name}`);
    });
  });
}

export function compareWithGuest(block: GuestBlock, version: Version, live: LiveGuest): Comparison {
  const attributes = attributesOf(block.instance, UNKNOWN);
  const findings = [
    ...identityFindings(block, live),
    ...settingFindings(block, version, attributes, live),
    ...diskFindings(block, version, attributes, live),
  ];
  return {
    confirmed: findings.filter((each) => typeof each === "string"),
    misfits: findings
      .filter((each) => typeof each !== "string")
      .map((each) => (each.edit && block.instance.ignores(each.edit.path) ? { ...each, effect: "nothing" } : each)),
  };
}
