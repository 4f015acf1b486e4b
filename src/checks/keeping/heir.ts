// Whether the gate can tell the new guest among those that an apply creates, and hold its first start.
import type { KeepOrder } from "../../project/keeping/order.ts";
import type { PlannedGuest } from "../../providers/planned.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, warning } from "../../support/diagnostic.ts";
import { isCreated } from "../plan/evidence.ts";

/** Another cluster may have the same VMID. */
function mayBeTakenFor({ planned: other }: PlannedGuest, { planned: own }: PlannedGuest): boolean {
  const mayShareName = !other.name || !own.name || other.name.toLowerCase() === own.name.toLowerCase();
  return mayShareName && other.vmid === own.vmid;
}

export function heirOf(guest: PlannedGuest, all: readonly PlannedGuest[]): KeepOrder["heir"] {
  const { vmid, name } = guest.planned;
  const rivals = all.filter((other) => other !== guest && isCreated(other) && other.type.kind === guest.type.kind);
  const others = rivals.flatMap(({ planned }) => planned.vmid ?? []);
  return (vmid || name) && !rivals.some((other) => mayBeTakenFor(other, guest)) ? { vmid, name, others } : undefined;
}

export function blankBootWarnings(guest: PlannedGuest, heir: KeepOrder["heir"], isGated: boolean): Diagnostic[] {
  const { address, type, change } = guest;
  const warn = (why: string, advice: string): Diagnostic[] => [
    warning(
      "boots-on-blank-disk",
      address,
      `the new guest may boot once on blank data disks, because ${why}. tfpx then shuts it down, frees those disks with whatever was written to them, and starts it with the old ones`,
      advice,
    ),
  ];
  if (!isGated) return warn("this apply cannot be gated", `${mention(tfpx("doctor"))} says why, and what to change.`);
  if (!heir)
    return warn(
      "neither a VMID nor a name tells it from the other guests that this apply creates",
      "Give it a VMID, or a name of its own.",
    );
  return type.haArgument && ["started", "enabled"].includes(String(change.after?.[type.haArgument]))
    ? warn("HA starts it by itself", `To avoid that, unset ${type.haArgument} for this apply.`)
    : [];
}
