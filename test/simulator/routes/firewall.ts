// A guest's firewall is a file of the whole cluster, so any node that is up answers for it.
import { failure } from "../errors.ts";

const DIGEST = "0b7e4c1d9a3f5e6d8c2b1a0f9e8d7c6b5a4f3e2d";
const NUMBERS = /^(dhcp|enable|ipfilter|macfilter|ndp|nomatch|pos|radv)$/;

function typed({ digest: _digest, delete: _deleted, rename: _rename, ...params }) {
  return Object.fromEntries(
    Object.entries(params).map(([key, value]) => [key, NUMBERS.test(key) ? Number(value) : value]),
  );
}

const withPrivilege = (privilege) => (handler) => (request) => {
  const { model, user, vmid } = request;
  user.require(`/vms/${vmid}`, privilege);
  const guest = model.guests.get(Number(vmid)) ?? {};
  guest.firewall ??= { options: {}, rules: [], aliases: [], ipsets: [] };
  return handler(guest.firewall, request);
};
const read = withPrivilege("VM.Audit");
const write = (handler) => withPrivilege("VM.Config.Network")((...args) => void handler(...args));

function named(entries, name, kind) {
  const found = entries.find((each) => each.name === name);
  if (!found) throw failure(`no such ${kind} '${name}'`);
  return found;
}

const rulesOf = ({ rules }) => rules.map((rule, pos) => ({ ...rule, pos, digest: DIGEST }));
const AT = "/nodes/{node}/{type}/{vmid}/firewall";

export const firewallRoutes = {
  [`GET ${AT}/options`]: read(({ options }) => ({ ...options, digest: DIGEST })),
  [`PUT ${AT}/options`]: write(({ options }, { params }) => Object.assign(options, typed(params))),
  [`GET ${AT}/rules`]: read(rulesOf),
  [`GET ${AT}/rules/{pos}`]: read((firewall, { pos }) => ({ ...rulesOf(firewall)[pos], pos })),
  [`POST ${AT}/rules`]: write(({ rules }, { params }) => rules.unshift(typed(params))),
  [`GET ${AT}/aliases/{name}`]: read(({ aliases }, { name }) => named(aliases, name, "alias")),
  [`POST ${AT}/aliases`]: write(({ aliases }, { params }) => aliases.push(typed(params))),
  [`GET ${AT}/ipset`]: read(({ ipsets }) => ipsets.map(({ entries: _entries, ...ipset }) => ipset)),
  [`POST ${AT}/ipset`]: write(({ ipsets }, { params }) => ipsets.push({ ...typed(params), entries: [] })),
  [`GET ${AT}/ipset/{name}`]: read(({ ipsets }, { name }) => named(ipsets, name, "IPSet").entries),
  [`POST ${AT}/ipset/{name}`]: write(({ ipsets }, { name, params }) =>
    named(ipsets, name, "IPSet").entries.push(typed(params)),
  ),
};
