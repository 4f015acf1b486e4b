import { expect, test } from "vitest";
import { readCluster } from "../../src/pve/cluster.ts";
import { readIdentity, readReplicationJobs, transitOf, vmidExists } from "../../src/pve/guests.ts";
import { priorityIn, readHaGroups } from "../../src/pve/ha.ts";
import { clientFor, clusterFor, failureOf } from "./support.ts";

const guests = [
  { vmid: 101, name: "web", tags: ["a", "b"], ha: true },
  { vmid: 201, name: "dns", type: "lxc", node: "birch" },
  { vmid: 900, name: "debian", template: true },
];

test.each([7, 8, 9])("PVE %i is read in three requests, the login included", async (version) => {
  const cluster = await clusterFor({ version, guests });
  const read = await readCluster(clientFor(cluster, { env: { PM_USER: cluster.username, PM_PASS: cluster.password } }));
  expect(cluster.requests).toHaveLength(3);
  expect([...read.nodes.keys()]).toEqual(["alder", "birch", "cedar"]);
  expect(read.nodes.get("birch").memory.total).toBe(cluster.node("birch").maxmem);
  expect(read.guests.get(101)).toMatchObject({
    type: "qemu",
    node: "alder",
    name: "web",
    tags: ["a", "b"],
    haState: "started",
    template: false,
  });
  expect(read.guests.get(201)).toMatchObject({ type: "lxc", node: "birch" });
  expect(read.guests.get(900).template).toBe(true);
  expect(read.storages.get("cedar").get("ceph")).toMatchObject({ shared: true, available: true, type: "rbd" });
});

test("a dead node's guests keep their node and lose their names", async () => {
  const cluster = await clusterFor({ guests });
  cluster.setOffline("alder");
  cluster.expireBroadcast("alder");
  cluster.setMaintenance("birch", true);
  const read = await readCluster(clientFor(cluster));
  expect(read.nodes.get("alder")).toMatchObject({ online: false, memory: undefined });
  expect(read.nodes.get("birch")).toMatchObject({ online: true, maintenance: true });
  expect(read.guests.get(900)).toMatchObject({
    node: "alder",
    name: undefined,
    template: undefined,
    status: "unknown",
  });
});

test("a standalone host has quorum and no name", async () => {
  const read = await readCluster(clientFor(await clusterFor({ standalone: true })));
  expect(read).toMatchObject({ name: undefined, quorate: true });
});

test("a node without quorum is passed over, and believed only when none has it", async () => {
  const cluster = await clusterFor();
  const client = clientFor(cluster, { flags: { endpoint: cluster.nodes.map(cluster.endpointOf) } });
  cluster.inject({ node: "alder", path: "/cluster/status", data: [{ type: "cluster", name: "lab", quorate: "0" }] });
  expect((await readCluster(client)).quorate).toBe(true);
  expect(client.endpoint).toBe(cluster.endpointOf("birch"));
  cluster.setQuorum(false);
  expect((await readCluster(client)).quorate).toBe(false);
});

test("entries of a new kind are passed over, but a guest without a node is not", async () => {
  const cluster = await clusterFor();
  cluster.inject({
    path: "/cluster/resources",
    times: 1,
    data: [{ type: "fabric" }, { type: "lxc", vmid: "7", node: "x" }],
  });
  expect([...(await readCluster(clientFor(cluster))).guests.keys()]).toEqual([7]);
  cluster.inject({ path: "/cluster/resources", data: [{ type: "lxc", vmid: 7 }] });
  await expect(readCluster(clientFor(cluster))).rejects.toThrow("at data.0");
});

test("a token without Sys.Audit is told the command that grants it", async () => {
  const cluster = await clusterFor();
  const token = cluster.addToken({ without: ["Sys.Audit"] });
  const error = await failureOf(readCluster(clientFor(cluster, { env: { TFPX_API_TOKEN: token } })));
  expect(error.status).toBe(403);
  expect(error.text).toContain(`pveum acl modify / --roles PVEAuditor --tokens '${token.split("=")[0]}'`);
});

test("a hidden guest still exists", async () => {
  const cluster = await clusterFor({ guests });
  const client = clientFor(cluster, { env: { TFPX_API_TOKEN: cluster.addToken({ hidden: [101] }) } });
  expect((await readCluster(client)).guests.has(101)).toBe(false);
  expect([await vmidExists(client, 101), await vmidExists(client, 102)]).toEqual([true, false]);
  await expect(vmidExists(client, 5)).rejects.toThrow("400");
});

test.each([
  [{ lock: "migrate" }, "it is being migrated"],
  [{ haState: "relocate" }, "HA is relocating it"],
  [{ haState: "fence" }, "HA is fencing its node"],
  [{ haState: "started", lock: "backup" }, undefined],
])("transit of %j", (guest, reason) => {
  expect(transitOf(guest)).toBe(reason);
});

test("identity is the UUID and the MAC addresses, unless the node is down", async () => {
  const cluster = await clusterFor({
    guests: [
      {
        vmid: 101,
        config: {
          smbios1: "base64=1,uuid=0A1B2C3D-0000-4000-8000-000000000001",
          net0: "virtio=BC:24:11:00:00:0A,bridge=vmbr0",
        },
      },
      { vmid: 201, type: "lxc", config: { net0: "name=eth0,gw6=fd:00:00:00:00:00:00:01,hwaddr=BC:24:11:00:00:0B" } },
    ],
  });
  const client = clientFor(cluster);
  expect(await readIdentity(client, cluster.guest(101))).toEqual({
    uuid: "0a1b2c3d-0000-4000-8000-000000000001",
    macs: ["bc:24:11:00:00:0a"],
  });
  expect(await readIdentity(client, cluster.guest(201))).toEqual({ macs: ["bc:24:11:00:00:0b"] });
  cluster.setOffline("alder");
  expect(await readIdentity(client, cluster.guest(101))).toBeUndefined();
});

test("replication jobs, or none where they cannot be asked for", async () => {
  const cluster = await clusterFor({ guests });
  cluster.addReplication({ vmid: 101, target: "birch" });
  expect(await readReplicationJobs(clientFor(cluster))).toMatchObject([{ vmid: 101, target: "birch" }]);
  for (const status of [501, 403]) {
    cluster.inject({ status, reason: "no", times: 1 });
    expect(await readReplicationJobs(clientFor(cluster))).toEqual([]);
  }
});

test("a node-affinity rule with negative affinity has every node but those that it lists", async () => {
  const rules = [
    { rule: "off-alder", type: "node-affinity", affinity: "negative", nodes: "alder", resources: "vm:100" },
  ];
  const reader = { get: async (path, schema) => schema.parse(path.at(-1) === "rules" ? rules : []) };
  const [group] = await readHaGroups(reader);
  expect(["alder", "birch"].map((node) => priorityIn(group, node))).toEqual([undefined, 0]);
});
