import { isTrue } from "../drives.ts";
import { failure } from "../errors.ts";
import { guestMetrics } from "./cluster.ts";

const STANDARD_PATHS = ["/", "/access", "/nodes", "/pool", "/sdn", "/storage", "/vms"];

/** Paths on which the holder has nothing are left out of the whole listing, as in PVE. */
function permissions({ auth: { acl }, user, params: { path, userid = user.id } }) {
  if (userid !== user.id && !userid.startsWith(`${user.id}!`)) user.require("/access", "Sys.Audit");
  if (path) return { [path]: acl.privilegesOn(userid, path) };
  const paths = [...STANDARD_PATHS, ...acl.entries.map((entry) => entry.path)];
  const held = paths.map((each) => [each, acl.privilegesOn(userid, each)]);
  return Object.fromEntries(held.filter(([, privileges]) => Object.keys(privileges).length > 0));
}

function users({ auth: { acl }, user }) {
  return [...acl.holders.user]
    .filter(([userid]) => user.can("/access/groups", "Sys.Audit") || userid === user.id.split("!")[0])
    .map(([userid, groups]) => ({ userid, enable: 1, expire: 0, groups: groups.join(",") }));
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
  const guests = (String(params.vms ?? "").match(/\d+/g) ?? []).map((vmid) => {
    const guest = model.guests.get(Number(vmid));
    const objection = guest ? objectionTo(guest, poolid, params) : `no such VMID '${vmid}'`;
    if (objection) throw failure(`update pools failed: ${objection}`);
    return guest;
  });
  for (const guest of guests) guest.pool = isTrue(params.delete) ? undefined : poolid;
}

function objectionTo({ vmid, pool }, poolid, params) {
  if (isTrue(params.delete)) return pool !== poolid && `VM ${vmid} is not a pool member`;
  if (pool === poolid) return `VM ${vmid} is already a pool member`;
  if (!pool || isTrue(params["allow-move"])) return undefined;
  return `VM ${vmid} belongs already to pool '${pool}' and 'allow-move' is not set`;
}

function createPool({ model, params: { poolid, comment } }) {
  if (model.pools.has(poolid)) throw failure(`create pool failed: pool '${poolid}' already exists`);
  model.pools.set(poolid, { poolid, comment });
}

function deletePool({ model, params, poolid = params.poolid }) {
  const [member] = poolDetail(model, poolid).members;
  const nested = [...model.pools.keys()].find((other) => other.startsWith(`${poolid}/`));
  const content = nested ? `pool '${nested}'` : member && `VM ${member.vmid}`;
  if (content) throw failure(`delete pool failed: pool '${poolid}' is not empty (contains ${content})`);
  model.pools.delete(poolid);
}

export const accessRoutes = {
  "GET /access/acl": ({ auth, user }) => (user.can("/access", "Sys.Audit") ? auth.acl.entries : []),
  "GET /access/permissions": permissions,
  "GET /access/roles": ({ auth }) => [...auth.acl.roles].map(([roleid, privs]) => ({ roleid, privs: privs.join(",") })),
  "GET /access/users": users,
  "GET /pools": ({ model, params }) => (params.poolid ? [poolDetail(model, params.poolid)] : [...model.pools.values()]),
  "GET /pools/{poolid}": ({ model, poolid }) => poolDetail(model, poolid),
  "POST /pools": createPool,
  "PUT /pools": updatePool,
  "PUT /pools/{poolid}": updatePool,
  "DELETE /pools": deletePool,
  "DELETE /pools/{poolid}": deletePool,
};
