import { isTrue } from "../drives.ts";
import { failure } from "../errors.ts";
import { guestMetrics } from "./cluster.ts";

const STANDARD_PATHS = ["/", "/access", "/nodes", "/pool", "/sdn", "/storage", "/vms"];

/** Paths on which the user holds nothing are left out of the whole listing, as in PVE. */
function permissions({ user, params }) {
  const entryOf = (path) => [path, Object.fromEntries(user.privilegesOn(path).map((privilege) => [privilege, 1]))];
  if (params.path) return Object.fromEntries([entryOf(params.path)]);
  return Object.fromEntries(STANDARD_PATHS.filter((path) => user.privilegesOn(path).length > 0).map(entryOf));
}

/** Only the caller's own entries: a hidden guest is one on which it has the role NoAccess. */
function acl({ user }) {
  if (!user.can("/access", "Sys.Audit")) return [];
  const type = user.id.includes("!") ? "token" : "user";
  return [...user.hiddenPaths].map((path) => ({ path, type, ugid: user.id, roleid: "NoAccess", propagate: 1 }));
}

export function requirePool(model, poolid) {
  if (!model.pools.has(poolid)) throw failure(`pool '${poolid}' does not exist`);
  return model.pools.get(poolid);
}

function poolDetail(model, poolid) {
  const members = [...model.guests.values()]
    .filter((guest) => guest.pool === poolid)
    .map((guest) => {
      const { type, vmid, node } = guest;
      return { ...guestMetrics(guest), id: `${type}/${vmid}`, type, vmid, node };
    });
  return { ...requirePool(model, poolid), members };
}

function updatePool({ model, params, poolid = params.poolid }) {
  const pool = requirePool(model, poolid);
  if (params.comment !== undefined) pool.comment = params.comment;
  for (const vmid of String(params.vms ?? "").match(/\d+/g) ?? []) {
    const guest = model.guests.get(Number(vmid));
    if (!guest) throw failure(`no such VMID '${vmid}'`);
    guest.pool = isTrue(params.delete) ? undefined : poolid;
  }
}

function deletePool({ model, params, poolid = params.poolid }) {
  if (poolDetail(model, poolid).members.length > 0) throw failure(`pool '${poolid}' is not empty`);
  model.pools.delete(poolid);
}

export const accessRoutes = {
  "GET /access/acl": acl,
  "GET /access/permissions": permissions,
  "GET /access/users": ({ auth }) => auth.usernames().map((userid) => ({ userid, enable: 1, expire: 0, groups: "" })),
  "GET /pools": ({ model, params }) => (params.poolid ? [poolDetail(model, params.poolid)] : [...model.pools.values()]),
  "GET /pools/{poolid}": ({ model, poolid }) => poolDetail(model, poolid),
  "POST /pools": ({ model, params: { poolid, comment } }) => {
    model.pools.set(poolid, { poolid, comment });
  },
  "PUT /pools": updatePool,
  "PUT /pools/{poolid}": updatePool,
  "DELETE /pools": deletePool,
  "DELETE /pools/{poolid}": deletePool,
};
