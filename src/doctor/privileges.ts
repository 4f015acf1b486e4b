import * as z from "zod/mini";
import type { PveClient } from "../pve/client.ts";
import { type Cluster, splitList } from "../pve/cluster.ts";
import { ifUnavailable } from "../pve/errors.ts";
import { optionalText } from "../pve/schemas.ts";
import { findBlindSpot, privilegesOn } from "../pve/visibility.ts";
import { remember, unique } from "../support/collections.ts";
import type { Advice } from "../support/cure.ts";
import type { Diagnostic } from "../support/diagnostic.ts";
import { listed } from "../support/text.ts";
import { type AccessControl, AUDITOR, granting, grantingAuditor, userOf } from "./grants.ts";
import { ok, warn } from "./section.ts";

interface PrivilegeSet {
  readonly commands: string;
  readonly privileges: Readonly<Record<string, "/" | "/vms" | "/storage" | "/sdn">>;
  /** A role that has them. All but PVEAuditor must be made first. */
  readonly role: string;
  readonly ifLacking: Diagnostic["severity"];
}

/** Each is on top of those before it. */
const NEEDS: readonly PrivilegeSet[] = [
  {
    commands: "status, sync-nodes, check, nodes, external, import, apply, exec",
    privileges: { "Sys.Audit": "/", "VM.Audit": "/vms", "Datastore.Audit": "/storage" },
    role: AUDITOR,
    ifLacking: "problem",
  },
  {
    commands: "true sizes in disk diff and disk patch",
    privileges: { "VM.Config.Disk": "/vms" },
    role: "TfpxDiskSizes",
    ifLacking: "warning",
  },
  {
    commands: "disk push",
    privileges: { "VM.Config.Disk": "/vms", "Datastore.AllocateSpace": "/storage" },
    role: "TfpxDiskPush",
    ifLacking: "warning",
  },
  {
    commands: "growing a container's disk with disk push",
    privileges: { "VM.Config.Options": "/vms" },
    role: "TfpxContainerGrowth",
    ifLacking: "warning",
  },
  {
    commands: "push-nodes",
    privileges: { "VM.Migrate": "/vms", "SDN.Audit": "/sdn" },
    role: "TfpxPushNodes",
    ifLacking: "warning",
  },
];

const entriesSchema = z.array(
  z.object({
    path: z.string(),
    type: z.string(),
    ugid: z.string(),
    roleid: z.string(),
    propagate: z._default(z.coerce.number(), 1),
  }),
);
const usersSchema = z.array(z.object({ userid: z.string(), groups: optionalText }));
const rolesSchema = z.array(z.object({ roleid: z.string(), privs: optionalText }));

/** Undefined unless all of it can be read: PVE shortens these lists without a word. */
async function readAccessControl(client: PveClient, user: string): Promise<AccessControl | undefined> {
  if (!("Sys.Audit" in (await privilegesOn(client, "/access")))) return undefined;
  const [entries, users, roles] = await Promise.all([
    client.get(["access", "acl"], entriesSchema),
    client.get(["access", "users"], usersSchema),
    client.get(["access", "roles"], rolesSchema),
  ]);
  const own = users.find(({ userid }) => userid === user);
  const privileges = roles.map(({ roleid, privs }) => [roleid, splitList(privs)] as const);
  return own && { entries, groups: splitList(own.groups), roles: new Map(privileges) };
}

/** @param vmids The managed guests. A privilege on each of them, as through a pool, does for one on all guests. */
export async function checkPrivileges(
  client: PveClient,
  holder: string,
  cluster: Cluster | undefined,
  vmids: readonly number[],
): Promise<Diagnostic[]> {
  const user = userOf(holder);
  const access = await readAccessControl(client, user).catch(ifUnavailable(undefined));
  const asked = new Map<string, Promise<Record<string, number>>>();
  const on = (path: string): Promise<Record<string, number>> => remember(asked, path, () => privilegesOn(client, path));
  const guests = vmids.map((vmid) => `/vms/${vmid}`);
  const withEntries = unique(access?.entries.map(({ path }) => path) ?? []);

  async function pathsLacking(privilege: string, top: string): Promise<string[]> {
    // The number says whether it reaches the paths below, which is where guests and storages are.
    const reaches = (await on(top))[privilege];
    if (top === "/") return reaches === undefined ? [top] : [];
    const isBelow = (path: string): boolean => (top === "/vms" ? guests.includes(path) : path.startsWith(`${top}/`));
    const lacking: string[] = [];
    for (const path of withEntries.filter(isBelow)) if (!(privilege in (await on(path)))) lacking.push(path);
    if (reaches === 1) return lacking;
    if (top !== "/vms" || guests.length === 0) return [top, ...lacking];
    for (const path of guests) if (!(privilege in (await on(path)))) return [top, ...lacking];
    return [];
  }

  async function adviceOn(
    { role, privileges }: PrivilegeSet,
    lacking: readonly (readonly [string, string])[],
  ): Promise<Advice> {
    if (!access && role === AUDITOR) return grantingAuditor(holder, Object.keys(await on("/")).length > 0);
    if (!access) return `With ${AUDITOR} on /, the doctor can read the ACL and say which entry needs them.`;
    const lacks = lacking.map(async ([privilege, path]) => {
      const ofUser = await privilegesOn(client, path, user);
      return { path, isUsers: holder === user || !(privilege in ofUser) };
    });
    return granting({ name: role, privileges: Object.keys(privileges) }, holder, await Promise.all(lacks), access);
  }

  const lines: Diagnostic[] = [];
  for (const need of NEEDS) {
    const lacking: [privilege: string, path: string][] = [];
    for (const [privilege, top] of Object.entries(need.privileges))
      for (const path of await pathsLacking(privilege, top)) lacking.push([privilege, path]);
    const detail = `${need.commands}: lacks ${listed(lacking.map((each) => each.join(" on ")))}`;
    // A storage that is closed to these credentials may well be one that no managed guest uses.
    const severity = lacking.every(([, path]) => path.startsWith("/storage/")) ? "warning" : need.ifLacking;
    lines.push(
      lacking.length === 0
        ? ok("privileges", `${need.commands}: has ${listed(Object.keys(need.privileges))}`)
        : { ...warn("privileges", detail, await adviceOn(need, lacking)), severity },
    );
  }
  const blindSpot = cluster && lines[0]?.severity !== "problem" && (await findBlindSpot(client, cluster));
  if (!blindSpot) return lines;
  const detail = `guests under ${blindSpot} may be hidden from these credentials, so tfpx cannot always tell that a guest does not exist`;
  return [...lines, warn("privileges", detail, await adviceOn(NEEDS[0] as PrivilegeSet, [["VM.Audit", blindSpot]]))];
}
