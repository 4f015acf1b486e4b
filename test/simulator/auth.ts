import { ApiError } from "./errors.ts";

export const USERNAME = "root@pam";
export const PASSWORD = "simulated-password";
export const TOKEN = "root@pam!tfpx=00000000-0000-4000-8000-000000000000";

const PRIVILEGES = `Datastore.Allocate Datastore.AllocateSpace Datastore.AllocateTemplate Datastore.Audit Group.Allocate
  Mapping.Audit Mapping.Modify Mapping.Use Permissions.Modify Pool.Allocate Pool.Audit Realm.Allocate SDN.Allocate
  SDN.Audit SDN.Use Sys.AccessNetwork Sys.Audit Sys.Console Sys.Modify Sys.PowerMgmt Sys.Syslog User.Modify VM.Allocate
  VM.Audit VM.Backup VM.Clone VM.Config.CDROM VM.Config.CPU VM.Config.Cloudinit VM.Config.Disk VM.Config.HWType
  VM.Config.Memory VM.Config.Network VM.Config.Options VM.Console VM.Migrate VM.PowerMgmt VM.Snapshot`.split(/\s+/);

/** The built-in PVEAuditor role. */
export const AUDITOR = PRIVILEGES.filter((privilege) => privilege.endsWith(".Audit"));

/** Who is asking. `privileges` hold on every path except those of the `hidden` guests. */
function newPrincipal(id, privileges, hidden = []) {
  const hiddenPaths = new Set(hidden.map((vmid) => `/vms/${vmid}`));
  const granted = new Set(privileges);
  const can = (path, privilege) => granted.has(privilege) && !hiddenPaths.has(path);
  return {
    id,
    can,
    hiddenPaths,
    privilegesOn: (path) => privileges.filter((privilege) => can(path, privilege)),
    require(path, privilege) {
      if (!can(path, privilege)) throw new ApiError(403, `Permission check failed (${path}, ${privilege})`);
    },
  };
}

export function createAuth(model) {
  const all = [...PRIVILEGES, ...(model.major < 9 ? ["VM.Monitor"] : ["VM.GuestAgent.Audit", "VM.Replicate"])];
  const tokens = new Map([[TOKEN, newPrincipal(TOKEN.split("=")[0], all)]]);
  const users = new Map([[USERNAME, { password: PASSWORD, principal: newPrincipal(USERNAME, all) }]]);
  const sessions = new Map();
  const principalOf = (id, { privileges = all, without = [], hidden }) =>
    newPrincipal(
      id,
      privileges.filter((privilege) => !without.includes(privilege)),
      hidden,
    );
  const refusal = (olderText) => new ApiError(401, model.major >= 8 ? "Authentication failed!" : olderText);

  function addToken({ name = `token${tokens.size}`, ...access } = {}) {
    const token = `${USERNAME}!${name}=00000000-0000-4000-8000-${String(tokens.size).padStart(12, "0")}`;
    tokens.set(token, principalOf(`${USERNAME}!${name}`, access));
    return token;
  }

  function addUser({ username, password, totp, ...access }) {
    users.set(username, { password, totp, principal: principalOf(username, access) });
  }

  function login({ username: name = "", realm, password, otp, "tfa-challenge": challenge }) {
    const username = name.includes("@") ? name : `${name}@${realm}`;
    const user = users.get(username);
    const partial = `PVE:!tfa!${username}`;
    const renewed = user && sessions.get(password)?.principal === user.principal;
    const answered = user?.totp && challenge === partial && password === `totp:${user.totp}`;
    if (!renewed && !answered && (!user || password !== user.password)) {
      throw new ApiError(401, "authentication failure");
    }
    if (user.totp && !renewed && !answered && otp !== user.totp) {
      return { username, ticket: partial, CSRFPreventionToken: "partial", NeedTFA: 1 };
    }
    const serial = sessions.size.toString(16).padStart(8, "0");
    const [ticket, csrf] = [`PVE:${username}:${serial}::c2ltdWxhdGVk`, `${serial}:Y3NyZg`];
    sessions.set(ticket, { principal: user.principal, csrf });
    return { username, ticket, CSRFPreventionToken: csrf, cap: {}, clustername: model.name };
  }

  function authenticate({ method, headers }) {
    const ticket = /PVEAuthCookie=([^;]+)/.exec(headers.cookie ?? headers.authorization ?? "")?.[1];
    if (ticket) {
      const session = sessions.get(decodeURIComponent(ticket));
      if (!session?.principal) throw refusal("permission denied - invalid PVE ticket");
      if (method !== "GET" && headers.csrfpreventiontoken !== session.csrf) {
        throw new ApiError(401, "Permission denied - invalid csrf token");
      }
      return session.principal;
    }
    const token = /^PVEAPIToken[= ](.+)$/.exec(headers.authorization ?? "")?.[1];
    if (!token) throw new ApiError(401, "No ticket");
    const principal = tokens.get(decodeURIComponent(token));
    if (!principal) throw refusal("invalid token value!");
    return principal;
  }

  function expireTickets() {
    for (const ticket of sessions.keys()) sessions.set(ticket, {});
  }

  return { addToken, addUser, expireTickets, login, authenticate, usernames: () => [...users.keys()] };
}
