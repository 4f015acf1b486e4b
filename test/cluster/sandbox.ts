import { connect, until } from "./api.ts";
import { Refusal } from "./settings.ts";

/** Each guest of the suite has a name that starts so, as has the holder that `--keep-data` makes. */
export const PREFIX = "tfpx-";

const pathOf = ({ node, type, vmid }) => `/nodes/${node}/${type}/${vmid}`;

async function reach(api, { endpoint }) {
  return api.get("/version").catch((error) => {
    const next = error.status
      ? "Check TFPX_TEST_TOKEN."
      : "Check TFPX_TEST_ENDPOINT. For PVE's own certificate, set TFPX_TEST_CA_FILE to a copy of pve-root-ca.pem.";
    throw new Refusal(`Cannot use ${endpoint}: ${error.message}\n${next}`);
  });
}

/** PVE leaves out of its lists what a token may not see, so with less than this, "empty" would prove nothing. */
async function requireAdministrator(api, { vmids, pool }) {
  const needs = [
    ["/", "Sys.Audit"],
    ["/storage", "Datastore.Allocate"],
    [`/pool/${pool}`, "Pool.Audit"],
    ...vmids.map((vmid) => [`/vms/${vmid}`, "VM.Allocate"]),
  ];
  for (const [path, privilege] of needs) {
    if (privilege in ((await api.get("/access/permissions", { path }))[path] ?? {})) continue;
    throw new Refusal(`TFPX_TEST_TOKEN lacks ${privilege} on ${path}. Give it the role Administrator on /.`);
  }
}

/** The nodes to use: up to three that have the storage. */
function chooseNodes(resources, { storage, nodes: wanted }) {
  const down = resources.find(
    ({ type, node, status }) => type === "node" && status !== "online" && (wanted?.includes(node) ?? true),
  );
  if (down) throw new Refusal(`The node ${down.node} is not online. Start it, or name others in TFPX_TEST_NODES.`);
  const usable = resources
    .filter((entry) => entry.type === "storage" && entry.storage === storage && entry.status === "available")
    .filter((entry) => entry.content.includes("images"))
    .map((entry) => entry.node)
    .sort();
  const lacking = wanted?.filter((node) => !usable.includes(node)).join(", ");
  if (lacking || usable.length === 0) {
    throw new Refusal(
      `The storage ${storage} cannot take disk images on ${lacking || "any node"}. Check TFPX_TEST_STORAGE and TFPX_TEST_NODES.`,
    );
  }
  return [...new Set(wanted ?? usable)].slice(0, 3);
}

/** The part of a cluster that the suite may change: a range of VMIDs and a pool. Refuses unless both are empty. */
export async function openSandbox(settings, signal?) {
  const { vmids, pool, storage } = settings;
  const api = connect(settings);
  const { version } = await reach(api, settings);
  await requireAdministrator(api, settings);
  if (!(await api.get("/pools")).some(({ poolid }) => poolid === pool)) {
    throw new Refusal(`There is no pool ${pool}. Make it on a node, with \`pveum pool add ${pool}\`.`);
  }
  const resources = await api.get("/cluster/resources");
  const nodes = chooseNodes(resources, settings);
  const guests = async () => (await api.get("/cluster/resources", { type: "vm" })).filter(isInRange);

  function isInRange({ vmid }) {
    return vmids.includes(Number(vmid));
  }

  /** On every storage, since a provider's destroy also frees the VMID's volumes that no config names. */
  async function volumes() {
    const storages = resources.filter(
      ({ type, node, status, content }) =>
        type === "storage" && nodes.includes(node) && status === "available" && /images|rootdir/.test(content),
    );
    const found = new Map();
    const distinct = new Map(storages.map((each) => [each.shared ? each.storage : each.id, each]));
    for (const { node, storage } of distinct.values()) {
      // A file storage's list fails if anyone's volume is removed or renamed while it is made.
      const list = () => api.get(`/nodes/${node}/storage/${storage}/content`);
      const content = await list().catch(list).catch(list);
      for (const volume of content.filter(isInRange)) if (volume.content !== "backup") found.set(volume.volid, volume);
    }
    return [...found.values()];
  }

  async function contents() {
    const { members } = await api.get(`/pools/${pool}`);
    const entries = [...(await guests()), ...members].map(({ vmid, id }) => (vmid ? `guest ${vmid}` : id));
    return [...new Set(entries), ...(await volumes()).map(({ volid }) => `volume ${volid}`)];
  }

  const taken = await contents();
  if (taken.length > 0) {
    throw new Refusal(
      `The VMIDs ${vmids[0]}-${vmids.at(-1)} and the pool ${pool} must be empty, but they hold ${taken.join(", ")}.\n` +
        "Give another range or pool. If a run that was killed left these, remove them in PVE.",
    );
  }

  async function find(vmid) {
    const guest = (await guests()).find((each) => each.vmid === vmid);
    if (!guest) throw new Error(`the cluster has no guest ${vmid} in the suite's range`);
    return guest;
  }

  const read = async (vmid, part) => api.get(`${pathOf(await find(vmid))}/${part}`);
  const write = async (method, vmid, part, parameters?) =>
    api.write(method, `${pathOf(await find(vmid))}/${part}`, parameters);

  /** A node reports its guests every ten seconds, so the list lags behind a change. */
  const listed = (vmid, holds) =>
    until(`the cluster to list the change to ${vmid}`, async () => holds(await find(vmid)), signal);

  /** The list shows the wanted state before the HA manager knows the guest, and till then it drops a request to move. */
  async function underHa(vmid) {
    const services = async () => (await api.get("/cluster/ha/status/manager_status")).manager_status.service_status;
    await until(`HA to take on ${vmid}`, async () => (await services())?.[`vm:${vmid}`]?.state === "started", signal);
  }

  async function destroy(guest) {
    const path = pathOf(guest);
    if (guest.hastate) await api.write("DELETE", `/cluster/ha/resources/${guest.vmid}`);
    const { status } = await api.get(`${path}/status/current`);
    if (status !== "stopped") await api.write("POST", `${path}/status/stop`);
    await api.write("DELETE", path, { purge: 1 });
  }

  async function tasksHaveEnded() {
    const running = await Promise.all(nodes.map((node) => api.get(`/nodes/${node}/tasks`, { source: "active" })));
    return !running.flat().some(({ id, endtime }) => !endtime && isInRange({ vmid: Number.parseInt(id, 10) }));
  }

  /** Someone else may have taken a VMID of the range meanwhile. */
  async function isOurs(guest) {
    if (guest.pool === pool) return true;
    const { name, hostname } = await api.get(`${pathOf(guest)}/config`);
    return String(name ?? hostname).startsWith(PREFIX);
  }

  return {
    ...{ settings, api, version, nodes, vmids, pool, storage },
    ...{ guests, find, read, write, listed, underHa, volumes },

    async create(type, vmid, config, node = nodes[0]) {
      if (!isInRange({ vmid })) throw new Error(`${vmid} is outside the suite's range`);
      await api.write("POST", `/nodes/${node}/${type}`, { vmid, pool, ...config });
    },

    /** The true size in bytes, from the storage. */
    async sizeOf(vmid, slot) {
      const [volid] = (await read(vmid, "config"))[slot].split(",");
      return (await volumes()).find((volume) => volume.volid === volid).size;
    },

    /** Destroys the suite's guests, and returns what is left in the range and the pool, with any reasons. */
    async clean() {
      await until("the guests' tasks to end", tasksHaveEnded);
      const failures = [];
      for (const guest of await guests()) {
        try {
          if (await isOurs(guest)) await destroy(guest);
        } catch (error) {
          failures.push(error.message);
        }
      }
      const left = await contents();
      return left.length > 0 ? [...left, ...failures] : [];
    },
  };
}
