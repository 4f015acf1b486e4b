// The cloud-init drive holds no data, but a block names its storage, often by the same variable as the disks'.
import { guestTypeOf } from "../../providers/registry.ts";
import type { DeclaredDisk, DiskField } from "../../providers/schema.ts";
import { kindOf, storageOf } from "../../pve/drives.ts";
import type { JsonObject } from "../../terraform/state.ts";
import type { SlotValues } from "./differences.ts";
import type { Reading } from "./read.ts";

export function cloudInitIn(type: string, attributes: JsonObject, slot: string): DeclaredDisk | undefined {
  const described = guestTypeOf(type)?.disks?.cloudInit;
  const block = described?.blockIn(attributes);
  const storage = described && block?.values[described.argument];
  return block && { ...block, slot, kind: "volume", storage: typeof storage === "string" ? storage : undefined };
}

/** Undefined unless the configuration, state and the guest all have the drive. Only its storage is compared. */
export function cloudInitSlot(
  { guest, disks }: Reading,
  evaluated: JsonObject,
  readOnly: SlotValues["readOnly"],
): SlotValues | undefined {
  const { type, attributes } = guest.state;
  const described = guestTypeOf(type)?.disks?.cloudInit;
  const live = [...disks.slots.values()].find(({ drive }) => drive && kindOf(drive) === "cloudinit");
  if (!described || !live?.drive) return undefined;
  const { slot, drive } = live;
  const [configured, stored] = [evaluated, attributes].map((each) => cloudInitIn(type, each, slot));
  if (!configured || !stored) return undefined;
  const field: DiskField = {
    name: described.argument,
    role: "placement",
    part: "storage",
    fallback: described.default,
    read: () => storageOf(drive.volume) ?? "",
  };
  const schema = { blocks: [String(configured.path[0])], fields: [field], effects: { placement: described.effect } };
  return {
    slot,
    schema,
    configured,
    stored,
    live,
    attached: { slot, drive, bytes: undefined },
    readOnly,
    isCloudInit: true,
  };
}
