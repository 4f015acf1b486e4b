// What Telmate's guest types share.

import * as z from "zod/mini";
import { isSlot } from "../../pve/drives.ts";
import type { Json, JsonObject } from "../../terraform/state.ts";
import {
  blocks,
  caveat,
  createTimeoutMs,
  type Element,
  elementsAt,
  filesNeeded,
  hasBlock,
  isSet,
  lowerCased,
  optionalText,
  sizeIn,
  textIn,
} from "../attributes.ts";
import { derived, text } from "../fields.ts";
import type { Caveat, DeclaredDisk, DiskContext, GuestSchema, StoredGuest } from "../schema.ts";
import { sortedTags, TAGS } from "../values.ts";
import { isBefore, type Version } from "../version.ts";

/** `NODE/qemu/VMID` or `NODE/lxc/VMID`. Before 3.0.1-rc7, it is the only place that surely has the VMID. */
const ID = /^([^/]+)(\/\w+\/(\d+))$/;

const nodesSchema = z.object({
  id: z.string().check(z.regex(ID)),
  target_node: optionalText,
  current_node: optionalText,
  target_nodes: z.catch(z.array(z.string()), []),
});

const marksSchema = z.object({
  name: optionalText,
  hostname: optionalText,
  smbios: blocks({ uuid: optionalText }),
  network: blocks({ macaddr: optionalText, hwaddr: optionalText, mac: optionalText }),
});

function read(attributes: JsonObject): StoredGuest | undefined {
  const { data } = nodesSchema.safeParse(attributes);
  if (!data) return undefined;
  const [, node = "", , vmid] = ID.exec(data.id) ?? [];
  const { name, hostname, smbios, network } = marksSchema.parse(attributes);
  return {
    vmid: Number(vmid),
    // From 3.0.1-rc1 to rc6 a refresh corrects only `id`, while the plan compares `target_node`.
    node: data.target_node ?? node,
    name: name ?? hostname,
    uuid: smbios[0]?.uuid?.toLowerCase(),
    macs: lowerCased(network.map((card) => card.macaddr ?? card.hwaddr ?? card.mac)),
  };
}

function attributesOn(node: string, attributes: JsonObject, choices: readonly string[]): JsonObject {
  const { id, target_node, current_node, target_nodes } = nodesSchema.parse(attributes);
  const updated: Record<string, Json> = { id: id.replace(ID, (_, _old, rest) => node + rest) };
  if (target_node) updated.target_node = node;
  if (current_node) updated.current_node = node;
  // A refresh collapses a set that lacks the node, and the plan would then widen it again.
  const wanted = [choices, target_nodes, [node]].find((nodes) => nodes.includes(node)) ?? [];
  const isSameSet = wanted.length === target_nodes.length && wanted.every((each) => target_nodes.includes(each));
  if (target_nodes.length > 0 && !isSameSet) updated.target_nodes = wanted;
  return updated;
}

export const common = {
  nodeArguments: ["target_node", "target_nodes"],
  nodeOutputs: ["id", "current_node"],
  vmidArgument: "vmid",
  read,
  identity: ({ node, type, vmid }) => ({ id: `${node}/${type}/${vmid}` }),
  attributesOn,
  deadlineMs: createTimeoutMs,
  volumes: ({ cicustom, iso, disk, disks, hookscript, ostemplate }) => [
    ...filesNeeded("start", cicustom, iso, disk, disks, hookscript),
    ...filesNeeded("rebuild", ostemplate),
  ],
} satisfies Partial<GuestSchema>;

export const tags = text("tags", { type: { ...TAGS, zero: "", parse: (value) => sortedTags(value).join(";") } });
export const haFields = { hastate: derived(({ ha }) => ha?.state), hagroup: derived(({ ha }) => ha?.group) };

export function declaredDisk({ path, values }: Element, slot: string, isVolume = true): DeclaredDisk {
  const [storage, volume] = [textIn(values.storage), textIn(values.volume)];
  const isHost = !!(volume ?? storage)?.startsWith("/");
  const kind = isVolume && !isHost ? "volume" : "other";
  const isIgnored = isSet(values.ignore) || values.type === "ignore";
  return { slot, kind, isIgnored, path, values, storage, bytes: sizeIn(values.size), volume };
}

/** Blocks named after their slots, each with one block inside that says what the slot holds. */
export function disksBySlot({ path, values }: Element, dataBlock: string): DeclaredDisk[] {
  return Object.keys(values)
    .filter(isSlot)
    .flatMap((slot) =>
      elementsAt(values, [slot], path).flatMap((holder) => {
        const [data] = elementsAt(holder.values, [dataBlock], holder.path);
        if (data && !isSet(holder.values.ignore)) return [declaredDisk(data, slot)];
        const isEmpty = Object.values(holder.values).every((each) => (Array.isArray(each) ? !each[0] : !isSet(each)));
        return isEmpty ? [] : [declaredDisk(holder, slot, false)];
      }),
    );
}

export function onlyDisk(attributes: JsonObject, block: string, slot: string): DeclaredDisk[] {
  return elementsAt(attributes, [block]).map((element) => declaredDisk(element, slot));
}

/** Of two ways to write disks, the configuration's counts, and with neither in it the one in state. */
export function uses({ configured, stored }: DiskContext, block: string, other: string): boolean {
  return hasBlock(configured, block) || (!hasBlock(configured, other) && hasBlock(stored, block));
}

/** What version 3 does with a disk. */
export const EFFECTS = {
  undeclared: "detach",
  dropped: "detach",
  appended: "attach",
  inserted: "attach",
  missing: "attach",
  smaller: "swap",
  larger: "grow",
  placement: "move",
  option: "restart",
  stale: "recur",
} as const;

export function readOnly(version: Version): Caveat | undefined {
  const isOld = isBefore(version, "2.9.0");
  if (!isOld && (isBefore(version, "3.0.0") || !isBefore(version, "3.0.1-rc2"))) return undefined;
  return caveat(
    `tfpx changes no disks under Telmate/proxmox ${isOld ? "before 2.9" : "3.0.1-rc1"}`,
    `Upgrade the provider to ${isOld ? "2.9.14" : "3.0.1-rc2"} or later.`,
  );
}
