// What a guest's block can get wrong, by type and version. Each function takes the block's arguments, shaped as in state.
import { isSlot } from "../pve/drives.ts";
import { formatPath, parsePath } from "../terraform/attribute-path.ts";
import type { Json, JsonObject } from "../terraform/state.ts";
import { isObject } from "../terraform/state.ts";
import { isSet, textIn } from "./attributes.ts";
import { disksIn } from "./disks.ts";
import { guestTypeOf, haTypeOf } from "./registry.ts";
import type { DeclaredDisk, DiskOrderFault, GuestType } from "./schema.ts";
import { entryAt, whenAbsent } from "./table.ts";
import { NEWEST, type Version } from "./version.ts";

/** Stands for an argument that is written, but whose value is not known. */
export const NOT_KNOWN = "(not known)";

export interface Controller {
  readonly argument: string;
  readonly model: string;
}

/** For a clone whose type has an argument for its source's node: that argument, and its value. */
function sourceNode(type: string, attributes: JsonObject): { argument: string; value: Json | undefined } | undefined {
  const path = parsePath(guestTypeOf(type)?.clone?.(NEWEST).node ?? "").map(String);
  const [[holder], argument = ""] = [path, path.at(-1)];
  const block = holder === undefined ? undefined : [attributes[holder]].flat().find(isObject);
  return block && { argument, value: block[argument] };
}

/** A VM's SCSI controller, unless its block does not settle that. */
export function scsiController(type: string, attributes: JsonObject): Controller | undefined {
  const { scsiController: described, fields = {} } = guestTypeOf(type) ?? {};
  const field = described && entryAt(fields, described.argument, NEWEST);
  if (!field || "fields" in field) return undefined;
  const model = textIn(attributes[described.argument]) ?? String(field.default);
  const isInherited = described.isInherited && model === field.default && sourceNode(type, attributes);
  return model === NOT_KNOWN || isInherited ? undefined : { argument: described.argument, model };
}

/** The argument that would name the template's node, if the guest is a clone that has it unset. */
export function missingSourceNode(type: string, attributes: JsonObject): string | undefined {
  const found = sourceNode(type, attributes);
  return textIn(found?.value) ? undefined : found?.argument;
}

export function diskOrderFault(type: string, attributes: JsonObject, version: Version): DiskOrderFault | undefined {
  const disks = disksIn(type, attributes) ?? [];
  return disks.every(({ slot }) => isSlot(slot)) ? guestTypeOf(type)?.disks?.orderFault?.(disks, version) : undefined;
}

/** The arguments that a data disk's block lacks, and without which the plan is never empty. */
export function unwrittenArguments(
  type: string,
  attributes: JsonObject,
  version: Version,
): { disk: DeclaredDisk; argument: string; usual: Json }[] {
  const { fields = {} } = guestTypeOf(type) ?? {};
  return (disksIn(type, attributes) ?? []).flatMap((disk) => {
    // Without a lock file the version is a guess, and a block that names no slot may be written for an older one.
    const isCertain = disk.kind === "volume" && isSlot(textIn(disk.values.slot) ?? "");
    const block = isCertain && !disk.isIgnored && entryAt(fields, formatPath(disk.path), version);
    return Object.entries(block && "fields" in block ? block.fields : {}).flatMap(([argument, field]) =>
      "type" in field && field.mustBeWritten && !disk.values[argument]
        ? { disk, argument, usual: whenAbsent(field) }
        : [],
    );
  });
}

export function scsiDisksWithIothread(type: string, attributes: JsonObject): DeclaredDisk[] {
  return (disksIn(type, attributes) ?? []).filter(
    ({ slot, values }) => slot.startsWith("scsi") && isSet(values.iothread),
  );
}

function isHaState(state: Json | undefined, byDefault?: string): boolean {
  return ![undefined, "ignored", NOT_KNOWN].includes(textIn(state) ?? byDefault);
}

/** Whether a guest's own block puts it under HA. */
export function isUnderHa({ haArgument }: GuestType, attributes: JsonObject): boolean {
  return !!haArgument && isHaState(attributes[haArgument]);
}

/** For a resource that puts a guest under HA, the argument that names the guest, as `vm:101`. */
export function enrollingArgument(type: string, attributes: () => JsonObject): string | undefined {
  const ha = haTypeOf(type);
  return ha && isHaState(attributes()[ha.stateArgument], "started") ? ha.guestArgument : undefined;
}

/** HA never moves a template. */
export function declaresTemplate({ templateArgument }: GuestType, attributes: JsonObject): boolean {
  return !!templateArgument && isSet(attributes[templateArgument]);
}
