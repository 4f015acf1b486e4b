import { expect, test } from "vitest";
import { startCluster } from "../../simulator/index.ts";
import { estate } from "../../support/estate.ts";
import { BPG_VM } from "../../support/states.ts";

const vm = (name, extra = "") => `resource "${BPG_VM}" "${name}" {\n  node_name = "alder"\n${extra}}\n`;
const [A, B] = [`${BPG_VM}.a`, `${BPG_VM}.b`];

async function bothMoved(attributes = {}) {
  const site = await estate({
    files: { "main.tf": vm("a") + vm("b") },
    guests: { [A]: { node: "alder", attributes }, [B]: "alder" },
  });
  site.move({ [A]: "birch", [B]: "birch" });
  return site;
}

function recreate(cluster, guest) {
  cluster.removeGuest(100);
  cluster.addGuest({ vmid: 100, node: "birch", ...guest });
}

test.each([
  ["in-transit", {}, ({ cluster }) => cluster.setHaState(100, "recovery")],
  ["in-transit", {}, ({ cluster }) => cluster.setLock(100, "migrate")],
  ["gone", {}, ({ cluster }) => cluster.removeGuest(100)],
  ["hidden", {}, ({ cluster }) => ({ env: { TFPX_API_TOKEN: cluster.addToken({ hidden: [100] }) } })],
  ["vmid-reused", {}, ({ cluster }) => recreate(cluster, { name: "stranger" })],
  ["vmid-reused", {}, ({ cluster }) => recreate(cluster, { name: "guest-0", type: "lxc" })],
  ["vmid-reused", { network_device: [{ mac_address: "02:00:00:00:00:01" }] }, () => {}],
])("a guest that is %s is left alone, and the other is fixed", async (code, attributes, arrange) => {
  const site = await bothMoved(attributes);
  const result = await site.json(["sync-nodes"], arrange(site)?.env ? arrange(site) : undefined);
  expect(result).toMatchObject({ status: 2, fixes: [{ address: B }], problems: [{ code, address: A }] });
  expect([site.stored("a").node_name, site.files()["main.tf"]]).toEqual([
    "alder",
    vm("a") + vm("b").replace("alder", "birch"),
  ]);
});

test("a renamed guest is recognised by its MAC address", async () => {
  const site = await bothMoved({ network_device: [{ mac_address: "02:00:00:00:00:01" }] });
  recreate(site.cluster, { name: "renamed", config: { net0: "virtio=02:00:00:00:00:01,bridge=vmbr0" } });
  expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0, fixes: [{ address: A }, { address: B }] });
});

test("without quorum nothing is written", async () => {
  const site = await bothMoved();
  site.cluster.setQuorum(false);
  expect(await site.json(["sync-nodes"])).toMatchObject({
    status: 2,
    outcome: "nothing",
    problems: [{ code: "no-quorum" }, { code: "no-quorum" }],
  });
});

test("a guest on a node that is down needs a person", async () => {
  const site = await bothMoved();
  site.move({ [A]: "alder" });
  site.cluster.setOffline("alder");
  expect(await site.json(["sync-nodes"])).toMatchObject({
    status: 2,
    fixes: [{ address: B }],
    problems: [{ code: "node-down", address: A }],
  });
});

test("--wait follows a guest to where it arrives", async () => {
  const site = await bothMoved();
  site.cluster.setHaState(100, "migrate", "cedar");
  let reads = 0;
  const arrive = () => {
    if (++reads < 2) return;
    site.cluster.setHaState(100, "started");
    site.cluster.move(100, "cedar");
  };
  site.cluster.inject({ path: "/cluster/resources", before: arrive });
  expect(await site.json(["sync-nodes", "--wait", "30"])).toMatchObject({
    status: 0,
    fixes: [{ to: "cedar" }, { to: "birch" }],
  });
});

test("aliased providers are different clusters, each asked once", async ({ onTestFinished }) => {
  const other = await startCluster({ guests: [{ vmid: 100, name: "guest-1", node: "cedar" }] });
  onTestFinished(() => other.close());
  const provider = (alias, variable) =>
    `variable "${variable}" {}\nprovider "proxmox" {\n  ${alias}\n  endpoint = var.${variable}\n  api_token = var.${variable}_token\n}\nvariable "${variable}_token" {}\n`;
  const site = await estate({
    files: {
      "main.tf": vm("a") + vm("b", "  provider = proxmox.lab\n"),
      "providers.tf": provider("", "main") + provider('alias = "lab"', "lab"),
    },
    guests: { [A]: "alder" },
    resources: [{ address: B, provider: ".lab", attributes: { id: "100", node_name: "alder", name: "guest-1" } }],
  });
  const env = {
    TFPX_ENDPOINT: "",
    TFPX_API_TOKEN: "",
    TF_VAR_main: site.cluster.endpoint,
    TF_VAR_main_token: site.cluster.token,
    TF_VAR_lab: other.endpoint,
    TF_VAR_lab_token: other.token,
  };
  expect(await site.json(["sync-nodes"], { env })).toMatchObject({ status: 0, fixes: [{ address: B, to: "cedar" }] });
  expect(site.cluster.requests.map(({ path }) => path)).toEqual(["/cluster/status", "/cluster/resources"]);
});
