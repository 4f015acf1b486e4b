// In PVE a new ACL entry can take privileges away: a user's own entry replaces those of its groups, and a deeper path
// replaces a shallower one. Only a role that is added to the entry that decides is sure to take nothing.
import { unique } from "../support/collections.ts";
import { type Advice, type CommandStep, type Cure, command, commandLine, mention } from "../support/cure.ts";
import { listed } from "../support/text.ts";

export interface AclEntry {
  readonly path: string;
  readonly type: string;
  readonly ugid: string;
  readonly roleid: string;
  readonly propagate: number;
}

export interface Role {
  readonly name: string;
  readonly privileges: readonly string[];
}

/** What credentials with Sys.Audit can read about who has what. */
export interface AccessControl {
  readonly entries: readonly AclEntry[];
  /** Those of the user. */
  readonly groups: readonly string[];
  readonly roles: ReadonlyMap<string, readonly string[]>;
}

/** A path on which the credentials lack a privilege. */
export interface Lack {
  readonly path: string;
  /** A token has only what its user has too. */
  readonly isUsers: boolean;
}

export const AUDITOR = "PVEAuditor";

export function userOf(holder: string): string {
  return holder.split("!")[0] ?? holder;
}

function decidingEntries({ entries, groups }: AccessControl, holder: string, target: string): AclEntry[] {
  const reaching = entries.filter(
    ({ path, propagate }) => path === target || (propagate && target.startsWith(path.replace(/\/?$/, "/"))),
  );
  const own = reaching.filter(({ type, ugid }) => type !== "group" && ugid === holder);
  const ofGroups = reaching.filter(
    ({ type, ugid }) => type === "group" && holder === userOf(holder) && groups.includes(ugid),
  );
  // The sort is stable, so on one path the holder's own entries come first.
  const [first, ...others] = [...own, ...ofGroups].sort((a, b) => b.path.length - a.path.length);
  return first ? [first, ...others.filter(({ path, type }) => path === first.path && type === first.type)] : [];
}

function grant(role: string, { path, type, ugid }: Pick<AclEntry, "path" | "type" | "ugid">): CommandStep {
  return command("pveum", "acl", "modify", path, "--roles", role, `--${type}s`, ugid);
}

function onRoot(holder: string): Pick<AclEntry, "path" | "type" | "ugid"> {
  return { path: "/", type: holder === userOf(holder) ? "user" : "token", ugid: holder };
}

function onNode(steps: readonly CommandStep[], remark = ""): Cure {
  const distinct = new Map(steps.map((step) => [commandLine(step), step]));
  return { text: [`${remark}On a node, run:`, ...distinct.keys()].join("\n"), steps: [...distinct.values()] };
}

function defining({ name, privileges }: Role, { roles }: AccessControl): CommandStep[] {
  const present = roles.get(name);
  if (name === AUDITOR || privileges.every((each) => present?.includes(each))) return [];
  const how = present ? ["modify", name, "--append", "1"] : ["add", name];
  return [command("pveum", "role", ...how, "--privs", privileges.join(","))];
}

/** Adds a role wherever it is lacking, to the entries that decide there. */
export function granting(role: Role, holder: string, lacks: readonly Lack[], access: AccessControl): Advice {
  const user = userOf(holder);
  // A token without privilege separation needs no entry.
  const isSeparated = holder !== user && access.entries.some(({ ugid }) => ugid === holder);
  const deciding = lacks.flatMap(({ path, isUsers }) =>
    [...(isUsers ? [user] : []), ...(isSeparated ? [holder] : [])].map((who) => ({
      who,
      entries: decidingEntries(access, who, path),
    })),
  );
  const all = deciding.flatMap(({ entries }) => entries);
  const denial = all.find(({ roleid }) => roleid === "NoAccess");
  if (denial)
    return `The ${denial.type} ${denial.ugid} has NoAccess on ${denial.path}, which no other role outweighs. If that is not meant, remove the entry.`;
  const flat = all.find(({ path, propagate }) => !propagate && /^\/(vms|storage)$/.test(path));
  if (flat || deciding.length === 0)
    return `Give ${holder} ${listed(role.privileges)} on ${listed(unique(lacks.map(({ path }) => path)))}, in an entry that propagates and keeps its present roles.`;
  const targets = deciding.map(({ who, entries }) => entries[0] ?? onRoot(who));
  const groups = unique(targets.flatMap(({ type, ugid }) => (type === "group" ? ugid : [])));
  return onNode(
    [...defining(role, access), ...targets.map((target) => grant(role.name, target))],
    groups.length > 0
      ? `This is for all of the group ${listed(groups)}: an entry for ${user} would replace the group's.\n`
      : "",
  );
}

/** For credentials that cannot read the ACL. On `/`, an entry for a token replaces nothing. */
export function grantingAuditor(holder: string, hasAnyOnRoot: boolean): Advice {
  const user = userOf(holder);
  const viaEntry = `add ${AUDITOR} to the entry on / that ${mention(command("pveum", "acl", "list"))} shows for ${user} or its group, or make one if there is none. A new entry for the user would replace its groups' roles.`;
  if (holder === user && hasAnyOnRoot) return `On a node, ${viaEntry}`;
  return [
    onNode([grant(AUDITOR, onRoot(holder))]),
    holder !== user && `\nA token has only what its user has too. If that is not enough, ${viaEntry}`,
  ];
}
