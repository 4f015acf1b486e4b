import type { PveClient } from "../pve/client.ts";
import type { Credentials } from "../pve/connection.ts";
import { privilegesOn } from "../pve/visibility.ts";
import { remember } from "../support/collections.ts";
import { listed } from "../support/text.ts";
import { quoteWord } from "../terraform/arguments.ts";
import { type Observation, ok } from "./observation.ts";

type Path = "/" | "/vms" | "/storage";

interface Need {
  readonly commands: string;
  readonly privileges: Readonly<Record<string, Path>>;
  /** A role that has them. All but PVEAuditor must be made first. */
  readonly role: string;
  readonly ifLacking: Observation["verdict"];
}

const AUDITOR = "PVEAuditor";

/** Each is on top of those before it. */
const NEEDS: readonly Need[] = [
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
];

/** The user or the token, which is no secret. */
export function holderOf(credentials: Credentials): string {
  if (credentials.kind === "token") return credentials.id;
  return credentials.kind === "password" ? credentials.username : (credentials.ticket.split(":")[1] ?? "USER@REALM");
}

/** A token has only what both it and its user have, unless it was made with `--privsep 0`. */
function grant({ role, privileges }: Need, credentials: Credentials): string {
  const holder = holderOf(credentials);
  const [user = holder] = holder.split("!");
  const token = credentials.kind === "token" ? ` --tokens ${quoteWord(holder)}` : "";
  return [
    "On a node, run:",
    ...(role === AUDITOR ? [] : [`pveum role add ${role} --privs ${Object.keys(privileges).join(",")}`]),
    `pveum acl modify / --roles ${role} --users ${quoteWord(user)}${token}`,
  ].join("\n");
}

/** @param vmids The managed guests. A privilege on each of them, as through a pool, does for one on all guests. */
export async function observePrivileges(
  client: PveClient,
  credentials: Credentials,
  vmids: readonly number[],
): Promise<Observation[]> {
  const asked = new Map<string, Promise<Record<string, number>>>();
  const on = (path: string): Promise<Record<string, number>> => remember(asked, path, () => privilegesOn(client, path));
  const has = async (privilege: string, path: Path): Promise<boolean> => {
    // The number says whether it reaches the paths below, which is where guests and storages are.
    const reaches = (await on(path))[privilege];
    if (reaches === 1 || (path === "/" && reaches === 0)) return true;
    if (path !== "/vms") return false;
    for (const vmid of vmids) if (!(privilege in (await on(`/vms/${vmid}`)))) return false;
    return vmids.length > 0;
  };
  const observations: Observation[] = [];
  for (const need of NEEDS) {
    const lacking: string[] = [];
    for (const [privilege, path] of Object.entries(need.privileges))
      if (!(await has(privilege, path))) lacking.push(`${privilege} on ${path}`);
    observations.push(
      lacking.length === 0
        ? ok("privileges", `${need.commands}: has ${listed(Object.keys(need.privileges))}`)
        : {
            check: "privileges",
            verdict: need.ifLacking,
            detail: `${need.commands}: lacks ${listed(lacking)}`,
            nextStep: grant(need, credentials),
          },
    );
  }
  return observations;
}
