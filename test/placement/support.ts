const GIB = 2 ** 30;

/** A snapshot from `{alder: {freeGb, ...}}` and a list of guests. Every node has `ceph` unless it says otherwise. */
export function snapshot(nodes, guests = []) {
  const entries = Object.entries(nodes);
  const toNode = (name, { freeGb = 32, ...rest }) => ({
    name,
    online: true,
    maintenance: false,
    memory: { total: 64 * GIB, used: (64 - freeGb) * GIB },
    ...rest,
  });
  const toStorages = ({ storages = { ceph: true } }) =>
    new Map(Object.entries(storages).map(([name, available]) => [name, { name, available }]));
  return {
    quorate: true,
    nodes: new Map(entries.map(([name, node]) => [name, toNode(name, node)])),
    storages: new Map(entries.map(([name, node]) => [name, toStorages(node)])),
    guests: new Map(guests.map((guest) => [guest.vmid, { type: "qemu", node: "alder", tags: [], ...guest }])),
  };
}

export function group(name, priorities, settings = {}) {
  return { name, priorities: new Map(Object.entries(priorities)), strict: false, enforced: true, ...settings };
}
