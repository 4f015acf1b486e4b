// What a guest's block can get wrong, by type and version. Each function takes the block's arguments, shaped as in state.
import { familyOf, isSlot, numberOf, slotOrder } from "../pve/drives.ts";
import { byteOrder } from "../support/text.ts";
import type { JsonObject } from "../terraform/state.ts";
import { type DeclaredDisk, elementsAt, isSet, textIn } from "./disks/declared.ts";
import { disksIn } from "./disks/read.ts";
import { isBefore, type Version } from "./version.ts";

/** Stands for an argument that is written, but whose value is not known. */
export const NOT_KNOWN = "(not known)";

const BPG_VM = "proxmox_virtual_environment_vm";
const TELMATE_VM = "proxmox_vm_qemu";

export interface Controller {
  readonly argument: string;
  readonly model: string;
}

/** A VM's SCSI controller, unless its block does not settle that. */
export function scsiController(type: string, attributes: JsonObject): Controller | undefined {
  const given = (argument: string, byDefault: string): Controller | undefined => {
    const model = textIn(attributes[argument]) ?? byDefault;
    return model === NOT_KNOWN ? undefined : { argument, model };
  };
  if (type === TELMATE_VM) return given("scsihw", "lsi");
  const controller = type === BPG_VM ? given("scsi_hardware", "virtio-scsi-pci") : undefined;
  // bpg does not send its default to a clone, which then keeps the template's.
  const isInherited = controller?.model === "virtio-scsi-pci" && elementsAt(attributes, ["clone"]).length > 0;
  return isInherited ? undefined : controller;
}

/** The argument that would name the template's node, if the guest is a clone that has it unset. */
export function missingSourceNode(type: string, attributes: JsonObject): string | undefined {
  const { clone } = attributes;
  const isClonedVm = type.endsWith("_cloned_vm");
  if (!isClonedVm && type !== BPG_VM && type !== "proxmox_virtual_environment_container") return undefined;
  const argument = isClonedVm ? "source_node_name" : "node_name";
  const [block] = elementsAt({ clone: [clone ?? []].flat().filter((each) => each !== NOT_KNOWN) }, ["clone"]);
  return block && !textIn(block.values[argument]) ? argument : undefined;
}

export type DiskOrderFault =
  /** The provider reads disks back sorted, and compares them with the blocks by position. */
  | { readonly kind: "unsorted"; readonly disk: DeclaredDisk; readonly order: readonly string[] }
  /** The provider numbers a disk by its position, whatever its block says. */
  | { readonly kind: "misnumbered"; readonly disk: DeclaredDisk; readonly written: string };

export function diskOrderFault(type: string, attributes: JsonObject, version: Version): DiskOrderFault | undefined {
  const disks = disksIn(type, attributes)?.filter(({ path }) => path[0] === "disk") ?? [];
  if (!disks.every(({ slot }) => isSlot(slot))) return undefined;
  const unsorted = (compare: (a: string, b: string) => number): DiskOrderFault | undefined => {
    const order = disks.map(({ slot }) => slot).sort(compare);
    const disk = disks.find(({ slot }, index) => slot !== order[index]);
    return disk && { kind: "unsorted", disk, order };
  };
  if (type === BPG_VM) return isBefore(version, "0.54.0") ? unsorted(byteOrder) : undefined;
  if (type !== TELMATE_VM) return undefined;
  if (disks.every(({ slot, values }) => values.slot === slot)) return unsorted(slotOrder);
  const disk = disks.find(
    ({ slot, values }) => /^\d+$/.test(`${values.slot}`) && Number(values.slot) !== numberOf(slot),
  );
  return disk && { kind: "misnumbered", disk, written: `${familyOf(disk.slot)}${disk.values.slot}` };
}

export function scsiDisksWithIothread(type: string, attributes: JsonObject): DeclaredDisk[] {
  return (disksIn(type, attributes) ?? []).filter(
    ({ slot, values }) => slot.startsWith("scsi") && isSet(values.iothread),
  );
}

function isHaState(state: JsonObject[string] | undefined, byDefault?: string): boolean {
  return ![undefined, "ignored", NOT_KNOWN].includes(textIn(state) ?? byDefault);
}

/** Whether a guest's own block puts it under HA. */
export function enrolsItself({ hastate }: JsonObject): boolean {
  return isHaState(hastate);
}

/** For a resource that puts a guest under HA, the argument that names the guest, as `vm:101`. */
export function enrollingArgument(type: string, attributes: () => JsonObject): string | undefined {
  const isHaResource = /^proxmox_(virtual_environment_)?haresource$/.test(type);
  return isHaResource && isHaState(attributes().state, "started") ? "resource_id" : undefined;
}

/** The argument that makes this version migrate a guest instead of replacing it, if it has one. */
export function migratingArgument(type: string, version: Version): string | undefined {
  return type === BPG_VM && !isBefore(version, "0.30.0") ? "migrate" : undefined;
}

/** HA never moves a template. */
export function isTemplate({ template }: JsonObject): boolean {
  return isSet(template);
}
