import * as z from "zod/mini";
import { groupBy, unique } from "../support/collections.ts";
import type { Cluster } from "./cluster.ts";
import { isOnline } from "./cluster.ts";
import { ifUnavailable, PveError } from "./errors.ts";
import { vmidExists } from "./guests.ts";
import { optionalNumber, optionalText } from "./schemas.ts";
import type { Reader } from "./session.ts";

/** Path, then privilege, then whether it reaches the paths below. */
const permissionsSchema = z.record(z.string(), z.record(z.string(), z.coerce.number()));

const aclSchema = z.array(z.object({ path: z.string(), roleid: z.string() }));

const guestListSchema = z.array(z.object({ vmid: z.coerce.number(), name: optionalText, template: optionalNumber }));

/** An ACL path under which guests are, or may be, hidden from these credentials. PVE leaves such guests out without a word. */
export async function findBlindSpot(client: Reader, cluster: Cluster): Promise<string | undefined> {
  if ((await privilegesOn(client, "/vms"))["VM.Audit"] !== 1) return "/vms";
  // What is granted on /vms can be taken away again by any role on one guest, or by NoAccess on its pool.
  const acl = await client.get(["access", "acl"], aclSchema).catch(ifUnavailable([]));
  for (const path of unique(acl.map((entry) => entry.path))) {
    const vmid = Number(/^\/vms\/([1-9]\d{2,8})$/.exec(path)?.[1]);
    if (vmid && !cluster.guests.has(vmid) && (await vmidExists(client, vmid))) return path;
  }
  const denied = acl.filter(({ path, roleid }) => roleid === "NoAccess" && path.startsWith("/pool"));
  for (const path of unique(denied.map((entry) => entry.path))) {
    if (Object.keys(await privilegesOn(client, path)).length === 0) return path;
  }
  return undefined;
}

/** Each privilege that the credentials, or a user, have on a path: 1 if it reaches the paths below, otherwise 0. */
export async function privilegesOn(client: Reader, path: string, userid?: string): Promise<Record<string, number>> {
  return (await client.get(["access", "permissions"], permissionsSchema, { path, userid }))[path] ?? {};
}

/**
 * The snapshot with the names that it lacks, asked of the nodes that are up: a guest has none there for its first seconds,
 * nor while its node's statistics daemon hangs. At most two requests for each such node.
 */
export async function withNames(client: Reader, cluster: Cluster): Promise<Cluster> {
  const guests = new Map(cluster.guests);
  const nameless = [...guests.values()].filter(({ name, node }) => name === undefined && isOnline(cluster, node));
  for (const [first] of groupBy(nameless, ({ node, type }) => `${node}/${type}`).values()) {
    if (!first) continue;
    const listed = await client.get(["nodes", first.node, first.type], guestListSchema).catch((error: unknown) => {
      if (error instanceof PveError && error.isNodeDown) return [];
      throw error;
    });
    for (const { vmid, name, template } of listed) {
      const guest = guests.get(vmid);
      if (guest) guests.set(vmid, { ...guest, name: name ?? "", template: template === 1 });
    }
  }
  return { ...cluster, guests };
}
