import * as z from "zod/mini";
import { groupBy } from "../support/collections.ts";
import type { Guest } from "./cluster.ts";
import { ifUnavailable } from "./errors.ts";
import { type GuestDisks, type PendingKey, pendingSchema, toGuestDisks } from "./guest-disks.ts";
import { optionalNumber, optionalText } from "./schemas.ts";
import type { Reader } from "./session.ts";

/** A container's raw `lxc.*` lines come as pairs under one key. */
const configSchema = z.catchall(
  z.object({ lxc: z.optional(z.array(z.tuple([z.string(), z.string()]))) }),
  z.union([z.string(), z.number()]),
);

/** Every setting as text. Raw lines with the same key are joined by newlines. */
export async function readGuestConfig(
  client: Reader,
  { node, type, vmid }: Guest,
  { withPending }: { readonly withPending: boolean },
): Promise<Record<string, string>> {
  const path = ["nodes", node, type, vmid, "config"];
  const { lxc = [], ...values } = await client.get(path, configSchema, withPending ? {} : { current: 1 });
  const raw = [...groupBy(lxc, ([key]) => key)].map(([key, lines]) => [
    key,
    lines.map(([, value]) => value).join("\n"),
  ]);
  return Object.fromEntries([...Object.entries(values).map(([key, value]) => [key, String(value)]), ...raw]);
}

/** A guest's config as it is in force and as it will be after the next start. A container's raw lines are not in it. */
export interface GuestEntries {
  readonly current: Readonly<Record<string, string>>;
  /** The same object as `current` if nothing is pending. */
  readonly withPending: Readonly<Record<string, string>>;
  readonly disks: GuestDisks;
}

function valuesOf(
  entries: readonly PendingKey[],
  pick: (entry: PendingKey) => PendingKey["value"],
): Record<string, string> {
  const values: Record<string, string> = {};
  for (const entry of entries) {
    const value = pick(entry);
    if (typeof value === "string") values[entry.key] = value;
  }
  return values;
}

/** One request. The guest's node must be up. */
export async function readGuestEntries(
  client: Reader,
  { node, type, vmid }: Pick<Guest, "node" | "type" | "vmid">,
): Promise<GuestEntries> {
  const entries = await client.get(["nodes", node, type, vmid, "pending"], pendingSchema);
  const current = valuesOf(entries, ({ value }) => value);
  const withPending = entries.some((entry) => entry.delete || typeof entry.pending === "string")
    ? valuesOf(entries, (entry) => (entry.delete ? undefined : (entry.pending ?? entry.value)))
    : current;
  return { current, withPending, disks: toGuestDisks(entries) };
}

export interface HaMembership {
  readonly state: string;
  readonly group?: string | undefined;
  /** Whether HA takes it back to a node that its rule prefers. PVE 9 has this setting; before, the group has it. */
  readonly failsBack?: boolean;
  /** Its whole entry in HA's list of resources. */
  readonly entry?: Readonly<Record<string, unknown>>;
}

const membersSchema = z.array(
  z.looseObject({ sid: z.string(), state: optionalText, group: optionalText, failback: optionalNumber }),
);

/** By VMID. */
export async function readHaMemberships(client: Reader): Promise<Map<number, HaMembership>> {
  const members = await client.get(["cluster", "ha", "resources"], membersSchema).catch(ifUnavailable([]));
  return new Map(
    members.map((entry) => [
      Number(entry.sid.replace(/^\w+:/, "")),
      { state: entry.state ?? "started", group: entry.group ?? undefined, failsBack: entry.failback !== 0, entry },
    ]),
  );
}

export interface HaProgress {
  /** The state that is asked of HA. */
  readonly requested: string | undefined;
  /** The state in which HA's manager has the guest. Undefined until its next round after the guest was added. */
  readonly reached: string | undefined;
}

const servicesSchema = z.array(z.object({ sid: optionalText, request_state: optionalText, crm_state: optionalText }));

/** Both are undefined for a guest that HA does not manage. */
export async function readHaProgress(client: Reader, vmid: number): Promise<HaProgress> {
  const entries = await client.get(["cluster", "ha", "status", "current"], servicesSchema).catch(ifUnavailable([]));
  const service = entries.find(({ sid }) => sid?.endsWith(`:${vmid}`));
  return { requested: service?.request_state ?? undefined, reached: service?.crm_state ?? undefined };
}
