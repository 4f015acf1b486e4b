import { createAcl, SUPERUSER } from "./acl.ts";
import { ApiError } from "./errors.ts";

export const USERNAME = SUPERUSER;
export const PASSWORD = "simulated-password";
export const TOKEN = "root@pam!tfpx=00000000-0000-4000-8000-000000000000";

export function createAuth(model) {
  const acl = createAcl(model);
  const tokens = new Map([[TOKEN, acl.principal(TOKEN.split("=")[0])]]);
  const users = new Map([[USERNAME, { password: PASSWORD, principal: acl.principal(USERNAME) }]]);
  const sessions = new Map();
  const refusal = (olderText) => new ApiError(401, model.major >= 8 ? "Authentication failed!" : olderText);
  acl.holders.token.set(TOKEN.split("=")[0], false);

  /** A token of a named `user` starts as in PVE: privilege-separated, and with no entry of its own. */
  function addToken({ name = `token${tokens.size}`, user, privsep = true, ...access } = {}) {
    const id = `${user ?? USERNAME}!${name}`;
    const token = `${id}=00000000-0000-4000-8000-${String(tokens.size).padStart(12, "0")}`;
    acl.holders.token.set(id, privsep);
    if (!user || access.privileges) acl.grantEverywhere("token", id, access);
    tokens.set(token, acl.principal(id));
    return token;
  }

  /** A user with `groups`, even none, has no entry of its own. */
  function addUser({ username, password, totp, groups, ...access }) {
    acl.holders.user.set(username, groups ?? []);
    if (!groups) acl.grantEverywhere("user", username, access);
    users.set(username, { password, totp, principal: acl.principal(username) });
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

  return { acl, addToken, addUser, expireTickets, login, authenticate };
}
