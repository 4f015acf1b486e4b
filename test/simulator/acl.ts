import { parseArgs } from "node:util";
import { ApiError } from "./errors.ts";

export const SUPERUSER = "root@pam";

const PRIVILEGES = `Datastore.Allocate Datastore.AllocateSpace Datastore.AllocateTemplate Datastore.Audit Group.Allocate
  Mapping.Audit Mapping.Modify Mapping.Use Permissions.Modify Pool.Allocate Pool.Audit Realm.Allocate SDN.Allocate
  SDN.Audit SDN.Use Sys.AccessNetwork Sys.Audit Sys.Console Sys.Modify Sys.PowerMgmt Sys.Syslog User.Modify VM.Allocate
  VM.Audit VM.Backup VM.Clone VM.Config.CDROM VM.Config.CPU VM.Config.Cloudinit VM.Config.Disk VM.Config.HWType
  VM.Config.Memory VM.Config.Network VM.Config.Options VM.Console VM.Migrate VM.PowerMgmt VM.Snapshot`.split(/\s+/);

/** The built-in PVEAuditor role. */
export const AUDITOR = PRIVILEGES.filter((privilege) => privilege.endsWith(".Audit"));

const KINDS = { users: "user", groups: "group", tokens: "token" };
const OPTIONS = ["roles", "users", "groups", "tokens", "privs", "propagate", "append"];

const wordsOf = (list = "") => list.split(/[,;\s]+/).filter(Boolean);

/** `/`, `/vms` and `/vms/101` for the last of them. */
function pathsDownTo(path) {
  const parts = path.split("/").filter(Boolean);
  return ["/", ...parts.map((_part, index) => `/${parts.slice(0, index + 1).join("/")}`)];
}

/** Roles, entries and what follows from them, by the rules of PVE's `AccessControl::roles`. */
export function createAcl(model) {
  const all = [...PRIVILEGES, ...(model.major < 9 ? ["VM.Monitor"] : ["VM.GuestAgent.Audit", "VM.Replicate"])];
  const builtIn = {
    Administrator: all,
    NoAccess: [],
    PVEAuditor: AUDITOR,
    PVEVMAdmin: all.filter((privilege) => privilege.startsWith("VM.")),
    PVEVMUser: ["VM.Audit", "VM.Backup", "VM.Config.CDROM", "VM.Config.Cloudinit", "VM.Console", "VM.PowerMgmt"],
    PVEDatastoreUser: ["Datastore.AllocateSpace", "Datastore.Audit"],
  };
  const roles = new Map(Object.entries(builtIn));
  /** The groups of each user, and whether each token is privilege-separated. */
  const holders = { user: new Map([[SUPERUSER, []]]), token: new Map() };
  const entries = [];

  /** A holder's own entries replace those of its groups, and a deeper path replaces a shallower one. */
  function rolesOn(ugid, path) {
    const groups = holders.user.get(ugid) ?? [];
    let found = [];
    for (const step of pathsDownTo(path)) {
      const here = entries.filter((entry) => entry.path === step && (step === path || entry.propagate));
      const own = here.filter((entry) => entry.type !== "group" && entry.ugid === ugid);
      const ofGroups = here.filter((entry) => entry.type === "group" && groups.includes(entry.ugid));
      found = [own, ofGroups].find((list) => list.length > 0) ?? found;
    }
    return found;
  }

  function granted(ugid, path) {
    if (ugid === SUPERUSER) return Object.fromEntries(all.map((privilege) => [privilege, 1]));
    const pool = model.guests.get(Number(/^\/vms\/(\d+)$/.exec(path)?.[1]))?.pool;
    const found = [...rolesOn(ugid, path), ...(pool ? rolesOn(ugid, `/pool/${pool}`) : [])];
    const privileges = {};
    if (found.some(({ roleid }) => roleid === "NoAccess")) return privileges;
    for (const { roleid, propagate } of found) {
      for (const privilege of roles.get(roleid)) privileges[privilege] ||= propagate;
    }
    return privileges;
  }

  /** `{privilege: 1 if it reaches the paths below}`. A separated token has only what its user has too. */
  function privilegesOn(id, path) {
    const ofUser = granted(id.split("!")[0], path);
    if (!holders.token.get(id)) return ofUser;
    const shared = Object.entries(granted(id, path)).filter(([privilege]) => privilege in ofUser);
    return Object.fromEntries(shared.map(([privilege, reaches]) => [privilege, reaches && ofUser[privilege]]));
  }

  function principal(id) {
    const can = (path, privilege) => privilege in privilegesOn(id, path);
    return {
      id,
      can,
      require(path, privilege) {
        if (!can(path, privilege)) throw new ApiError(403, `Permission check failed (${path}, ${privilege})`);
      },
    };
  }

  function revoke({ path, type, ugid, roleid }) {
    const index = entries.findIndex(
      (entry) => entry.path === path && entry.type === type && entry.ugid === ugid && entry.roleid === roleid,
    );
    if (index >= 0) entries.splice(index, 1);
  }

  function grant(entry) {
    if (!roles.has(entry.roleid)) throw new Error(`role '${entry.roleid}' does not exist`);
    if (holders[entry.type]?.has(entry.ugid) === false) throw new Error(`${entry.type} '${entry.ugid}' does not exist`);
    revoke(entry);
    entries.push({ propagate: 1, ...entry });
  }

  function writeRole(name, privileges) {
    const unknown = privileges.find((privilege) => !all.includes(privilege));
    if (unknown) throw new Error(`invalid privilege '${unknown}'`);
    if (name in builtIn) throw new Error(`auto-generated role '${name}' cannot be modified`);
    roles.set(name, [...new Set(privileges)]);
  }

  function entriesOf(path, options) {
    const propagate = Number(options.propagate ?? 1);
    const named = Object.entries(KINDS).flatMap(([option, type]) =>
      wordsOf(options[option]).flatMap((ugid) =>
        wordsOf(options.roles).map((roleid) => ({ path, type, ugid, roleid, propagate })),
      ),
    );
    if (named.length === 0) throw new Error("a role and one of 'users', 'groups' or 'tokens' are required");
    return named;
  }

  const commands = {
    "acl modify": (path, options) => entriesOf(path, options).forEach(grant),
    "acl delete": (path, options) => entriesOf(path, options).forEach(revoke),
    "role add"(name, { privs }) {
      if (roles.has(name)) throw new Error(`role '${name}' already exists`);
      if (/^PVE/i.test(name)) throw new Error("cannot use role ID starting with the 'PVE' namespace");
      writeRole(name, wordsOf(privs));
    },
    "role modify"(name, { privs, append }) {
      if (!roles.has(name)) throw new Error(`role '${name}' does not exist`);
      writeRole(name, [...(Number(append) ? roles.get(name) : []), ...wordsOf(privs)]);
    },
  };

  /** Carries out a `pveum` line, given as printed or as its words. It throws where `pveum` would fail. */
  function pveum(line) {
    const words = Array.isArray(line)
      ? line
      : line.match(/'[^']*'|"[^"]*"|\S+/g).map((word) => word.replace(/^(['"])(.*)\1$/, "$2"));
    const options = Object.fromEntries(OPTIONS.map((name) => [name, { type: "string" }]));
    const { positionals, values } = parseArgs({ args: words, options, allowPositionals: true });
    const [program, noun, verb, subject] = positionals;
    const run = program === "pveum" && positionals.length === 4 && commands[`${noun} ${verb}`];
    if (!run) throw new Error(`The simulator cannot run: ${words.join(" ")}`);
    run(subject, values);
  }

  /** Gives `privileges` on every path except those of the `hidden` guests. */
  function grantEverywhere(type, ugid, { privileges = all, without = [], hidden = [] }) {
    const roleid = `Role${roles.size}`;
    roles.set(
      roleid,
      privileges.filter((privilege) => !without.includes(privilege)),
    );
    grant({ path: "/", type, ugid, roleid });
    for (const vmid of hidden) grant({ path: `/vms/${vmid}`, type, ugid, roleid: "NoAccess" });
  }

  return { holders, roles, entries, principal, privilegesOn, grantEverywhere, pveum };
}
