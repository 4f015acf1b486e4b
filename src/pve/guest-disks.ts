import * as z from "zod/mini";
import type { Guest } from "./cluster.ts";
import { type Drive, isSlot, isUnused, parseDrive, slotOrder } from "./drives.ts";
import { optionalNumber, optionalText } from "./schemas.ts";
import type { Reader } from "./session.ts";

export interface LiveSlot {
  readonly slot: string;
  /** What the guest runs with. Absent for a drive that it gets at its next start. */
  readonly inForce?: Drive | undefined;
  /** What takes its place at the next start. */
  readonly pending?: Drive | undefined;
  readonly isPendingRemoval: boolean;
  /** As `GET config`, and so a provider, sees it: with the pending change made. Absent if that is a removal. */
  readonly drive?: Drive | undefined;
}

/** The drives in a guest's config, CD-ROMs and cloud-init included: `kindOf` tells them apart. */
export interface GuestDisks {
  /** In `slotOrder`. */
  readonly slots: ReadonlyMap<string, LiveSlot>;
  /** The key of each detached volume, such as `unused0`, by its id. */
  readonly unused: ReadonlyMap<string, string>;
  /** The slots that the guest may boot from. */
  readonly bootSlots: readonly string[];
  /** Whether a running VM accepts new disks. */
  readonly hotplugsDisks: boolean;
  readonly digest: string | undefined;
  readonly lock: string | undefined;
}

export const pendingSchema = z.array(
  z.object({ key: z.string(), value: optionalText, pending: optionalText, delete: optionalNumber }),
);

export type PendingKey = z.infer<typeof pendingSchema>[number];

function toSlot({ key: slot, value, pending: next, delete: removal }: PendingKey): LiveSlot {
  const [inForce, pending] = [value, next].map((text) => (text ? parseDrive(text) : undefined));
  return { slot, inForce, pending, isPendingRemoval: !!removal, drive: removal ? undefined : (pending ?? inForce) };
}

function bootSlotsOf(entries: readonly PendingKey[], slots: readonly LiveSlot[]): string[] {
  const texts = entries.flatMap(({ key, value, pending }) => (/^boot(disk)?$/.test(key) ? [value, pending] : []));
  const named = texts.flatMap((text) => text?.split(/[=;,]/).filter(isSlot) ?? []);
  if (named.length > 0) return named;
  // With no order, the firmware takes the first disk. A container's `rootfs` sorts first too.
  const first = slots.find(({ inForce }) => inForce && inForce.options.media !== "cdrom");
  return first ? [first.slot] : [];
}

export function toGuestDisks(entries: readonly PendingKey[]): GuestDisks {
  const setting = (name: string): string | undefined => entries.find(({ key }) => key === name)?.value ?? undefined;
  const slots = entries
    .filter(({ key }) => isSlot(key))
    .map(toSlot)
    .sort((a, b) => slotOrder(a.slot, b.slot));

  return {
    slots: new Map(slots.map((each) => [each.slot, each])),
    unused: new Map(entries.flatMap(({ key, value }) => (isUnused(key) && value ? [[value, key]] : []))),
    bootSlots: bootSlotsOf(entries, slots),
    hotplugsDisks: /^1$|\bdisk\b/.test(setting("hotplug") ?? "1"),
    digest: setting("digest"),
    lock: setting("lock"),
  };
}

/** One request, which gives both what is in force and what is pending. The guest's node must be up. */
export async function readGuestDisks(
  client: Reader,
  { node, type, vmid }: Pick<Guest, "node" | "type" | "vmid">,
): Promise<GuestDisks> {
  return toGuestDisks(await client.get(["nodes", node, type, vmid, "pending"], pendingSchema));
}
