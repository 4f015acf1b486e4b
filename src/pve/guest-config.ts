import * as z from "zod/mini";
import { groupBy } from "../support/collections.ts";
import type { Guest } from "./cluster.ts";
import { ifUnavailable } from "./errors.ts";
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

export interface HaMembership {
  readonly state: string;
  readonly group?: string | undefined;
  /** Whether HA takes it back to a node that its rule prefers. PVE 9 has this setting; before, the group has it. */
  readonly failsBack?: boolean;
}

const membersSchema = z.array(
  z.object({ sid: z.string(), state: optionalText, group: optionalText, failback: optionalNumber }),
);

/** By VMID. */
export async function readHaMemberships(client: Reader): Promise<Map<number, HaMembership>> {
  const members = await client.get(["cluster", "ha", "resources"], membersSchema).catch(ifUnavailable([]));
  return new Map(
    members.map(({ sid, state, group, failback }) => [
      Number(sid.replace(/^\w+:/, "")),
      { state: state ?? "started", group: group ?? undefined, failsBack: failback !== 0 },
    ]),
  );
}
