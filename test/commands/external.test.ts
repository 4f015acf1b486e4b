import { describe, expect, test } from "vitest";
import { clusterFor } from "../pve/support.ts";
import { DEFAULT_STORAGES, GIB } from "../simulator/index.ts";
import { tfpx } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";

const nodes = [
  { name: "alder", mem: 30 * GIB },
  { name: "birch", mem: 10 * GIB },
  { name: "cedar", mem: 20 * GIB },
];

async function external(cluster, program, query = {}, { token = cluster.token, files, ...options } = {}) {
  const env = { TFPX_ENDPOINT: cluster.endpoint, TFPX_API_TOKEN: token, TFPX_INSECURE: "true" };
  const run = await tfpx(["external", program], {
    cwd: temporaryTree(files),
    env,
    stdin: JSON.stringify(query),
    ...options,
  });
  expect(run.status, run.output).toBe(run.stdout ? 0 : 1);
  return run.stdout ? JSON.parse(run.stdout) : run.stderr;
}

const place = (cluster, guests, options) => external(cluster, "place", { guests: JSON.stringify(guests) }, options);

describe("nodes", () => {
  test("answers with strings", async () => {
    const cluster = await clusterFor({ nodes });
    expect(await external(cluster, "nodes")).toEqual({ nodes: '["alder","birch","cedar"]', best: "birch", count: "3" });
  });

  test.each([7, "8.1.4", 8, 9])("sees maintenance and inactive storage on PVE %s", async (version) => {
    const storages = [...DEFAULT_STORAGES, { id: "tank", type: "zfspool", inactiveOn: ["cedar"] }];
    const cluster = await clusterFor({ version, nodes, storages });
    cluster.setMaintenance("birch");
    expect((await external(cluster, "nodes", { storage: "tank" })).nodes).toBe('["alder"]');
    cluster.setOffline("alder");
    expect(await external(cluster, "nodes", { storage: "tank" })).toMatch(
      /alder: offline\s+birch: in maintenance\s+cedar: storage tank is not active/,
    );
  });

  test.each([
    [7, "addHaGroup", { group: "fast", restricted: true }],
    [8, "addHaGroup", { group: "fast", restricted: true }],
    [9, "addHaRule", { rule: "fast", strict: true }],
    [9, "addHaRule", { rule: "ha-group-fast", strict: true }],
  ])("follows a group on PVE %i: %s %j", async (version, add, settings) => {
    const cluster = await clusterFor({ version, nodes });
    cluster[add]({ nodes: "alder:2,birch", ...settings });
    expect(await external(cluster, "nodes", { group: "fast" })).toMatchObject({
      nodes: '["alder","birch"]',
      best: "alder",
    });
    cluster.setOffline("alder");
    cluster.setMaintenance("birch");
    expect(await external(cluster, "nodes", { group: "fast" })).toMatch(/cedar: not in group \S*fast/);
  });

  test.each([true, false])(
    "O3: avoids the nodes of a negative rule, and strict = %s says whether always",
    async (strict) => {
      const cluster = await clusterFor({ version: 9, nodes, guests: [{ vmid: 100 }] });
      cluster.addHaRule({ rule: "away", nodes: "birch", affinity: "negative", resources: [100], strict });
      const wanted = { web: { vmid: 101, group: "away" } };
      expect(await external(cluster, "nodes", { group: "away" })).toMatchObject({ nodes: '["alder","cedar"]' });
      expect(await place(cluster, wanted)).toEqual({ web: "cedar" });
      const env = { TFPX_ENDPOINT: cluster.endpoint, TFPX_API_TOKEN: cluster.token, TFPX_INSECURE: "true" };
      const { stdout } = await tfpx(["nodes", "--group", "away"], { cwd: temporaryTree(), env });
      expect(stdout).toMatch(/birch .* no: avoided by rule away\ncedar .* yes, best/);
      for (const node of ["alder", "cedar"]) cluster.setMaintenance(node);
      expect(await place(cluster, wanted)).toEqual(
        strict ? expect.stringContaining("birch: avoided") : { web: "birch" },
      );
    },
  );
});

describe("place", () => {
  const guests = [{ vmid: 101, name: "web" }];

  test("asks nothing about existing guests, and once about each new VMID", async () => {
    const cluster = await clusterFor({ nodes, guests });
    expect(await place(cluster, { web: { vmid: 101 } })).toEqual({ web: "alder" });
    expect(cluster.requests).toHaveLength(2);
    const wanted = JSON.parse('{"web": {"vmid": 101}, "__proto__": {"vmid": 102}, "名前 \\"x\\"": {"name": "new"}}');
    expect(
      Object.entries(await place(cluster, wanted))
        .map(([key, node]) => `${key}=${node}`)
        .sort(),
    ).toEqual(["__proto__=birch", "web=alder", '名前 "x"=birch']);
    expect(cluster.requests.filter(({ path }) => path === "/cluster/nextid")).toHaveLength(1);
  });

  test.each([
    [{ hidden: [101] }, { vmid: 101 }, "guest 101 exists, but the credentials may not see it"],
    [{ hidden: [101] }, { name: "web" }, "no VM.Audit on /vms/101"],
    [{ without: ["VM.Audit"] }, { name: "web" }, "no VM.Audit on /vms)"],
  ])("a token with %j does not make %j new", async (access, web, message) => {
    const cluster = await clusterFor({ nodes, guests });
    expect(await place(cluster, { web }, { token: cluster.addToken(access) })).toContain(message);
  });

  test("NoAccess on a pool is a blind spot only for whom it concerns", async () => {
    const cluster = await clusterFor({ nodes, guests });
    cluster.inject({
      path: "/access/acl",
      data: [
        { path: "/pool/prod", roleid: "NoAccess" },
        { path: "/vms/555", roleid: "PVEVMUser" },
      ],
    });
    expect(await place(cluster, { web: { name: "web" } })).toEqual({ web: "alder" });
    cluster.inject({ when: ({ params }) => params.path === "/pool/prod", data: { "/pool/prod": {} } });
    expect(await place(cluster, { web: { name: "web" } })).toContain("no VM.Audit on /pool/prod");
  });

  test("a lost name is asked of the node while it is up, and is an error once it is down", async () => {
    const cluster = await clusterFor({ nodes, guests });
    cluster.expireBroadcast("alder");
    expect(await place(cluster, { web: { name: "web" } })).toEqual({ web: "alder" });
    cluster.setOffline("alder");
    expect(await place(cluster, { web: { name: "web" } })).toContain("lost the names of 1 guest on alder");
    expect(await place(cluster, { web: { name: "web", vmid: 101 } })).toEqual({ web: "alder" });
  });

  const warned = (cluster, wanted, more) =>
    external(cluster, "place", { guests: JSON.stringify(wanted), warnings_key: "!", ...more });

  test("O4: a move that ends in time is waited for, and one that lasts holds up no other guest", async () => {
    const cluster = await clusterFor({ nodes, guests });
    const wanted = { web: { vmid: 101 }, fresh: { vmid: 102 } };
    cluster.setLock(101, "migrate");
    let looks = 0;
    const before = () => {
      if (++looks !== 2) return;
      cluster.setLock(101, undefined);
      cluster.move(101, "cedar");
    };
    cluster.inject({ path: "/cluster/status", before });
    expect(await warned(cluster, wanted)).toEqual({ web: "cedar", fresh: "birch", "!": "" });
    cluster.setHaState(101, "recovery");
    expect(await warned(cluster, wanted, { wait_seconds: "0.1" })).toEqual({
      web: "cedar",
      fresh: "birch",
      "!": expect.stringContaining('guests["web"] is between nodes (HA is recovering it'),
    });
    expect(await warned(cluster, wanted, { wait_seconds: "-1" })).toContain("wait_seconds must be a number of seconds");
    expect(await warned(cluster, { "!": { vmid: 101 } })).toContain("warnings_key is also a key of guests");
  });

  test("O11: warns of a label on one node, be its guests old or new, and of a node in maintenance", async () => {
    const cluster = await clusterFor({ nodes, guests });
    const wanted = { a: { vmid: 101, spread: "web" }, b: { vmid: 102, spread: "web" } };
    const together = expect.stringMatching(/^All 2 guests with spread = "web" have the node alder, .*$/);
    expect((await warned(cluster, wanted))["!"]).toBe("");
    expect((await warned(cluster, wanted, { candidates: "alder" }))["!"]).toEqual(together);
    cluster.addGuest({ vmid: 102, node: "alder" });
    expect((await warned(cluster, wanted))["!"]).toEqual(together);
    expect(await place(cluster, wanted)).toEqual({ a: "alder", b: "alder" });
    cluster.move(102, "birch");
    cluster.setMaintenance("birch");
    expect((await warned(cluster, wanted))["!"]).toMatch(
      /^birch is in maintenance, and a rebuild of guests\["b"\] .*$/,
    );
  });

  test("a cluster without quorum is not believed", async () => {
    const cluster = await clusterFor({ nodes, guests });
    cluster.setQuorum(false);
    expect(await place(cluster, { web: { vmid: 101 } })).toContain("has no quorum");
  });
});

test("locate follows a template, even onto a node that then dies", async () => {
  const cluster = await clusterFor({ guests: [{ vmid: 900, name: "debian", template: true }] });
  cluster.move(900, "birch");
  expect(await external(cluster, "locate", { name: "debian", template: "true" })).toEqual({
    vmid: "900",
    node: "birch",
    name: "debian",
    type: "qemu",
  });
  expect(await external(cluster, "locate", { vmid: "900" }, { token: cluster.addToken({ hidden: [900] }) })).toContain(
    "may not see it",
  );
  cluster.setOffline("birch");
  cluster.expireBroadcast("birch");
  expect(await external(cluster, "locate", { vmid: "900", template: "true" })).toMatchObject({
    node: "birch",
    name: "",
  });
});

describe("the connection", () => {
  const REQUIRED = 'terraform {\n  required_providers {\n    proxmox = { source = "bpg/proxmox" }\n  }\n}\n';
  const block = (cluster, { alias, token = cluster.token } = {}) => `provider "proxmox" {
  ${alias ? `alias = "${alias}"` : ""}
  endpoint  = "${cluster.endpoint}"
  api_token = "${token}"
  insecure  = true
}
`;

  test("comes from the query and the environment without reading any HCL", async () => {
    const cluster = await clusterFor();
    const files = { "main.tf": "not { HCL", "ca.pem": cluster.caPem };
    const query = { endpoint: cluster.endpoint, ca_file: "ca.pem" };
    expect(
      (await external(cluster, "nodes", query, { files, env: { PROXMOX_VE_API_TOKEN: cluster.token } })).count,
    ).toBe("3");
  });

  test("comes from the provider block when they lack it", async () => {
    const cluster = await clusterFor();
    expect(
      (await external(cluster, "nodes", {}, { files: { "main.tf": REQUIRED + block(cluster) }, env: {} })).count,
    ).toBe("3");
    expect(await external(cluster, "nodes", {}, { env: {} })).toContain("no endpoint is set");
  });

  test("is not guessed among several clusters, and the query's endpoint picks the block", async () => {
    const [first, second] = [await clusterFor(), await clusterFor({ nodes: ["oak"] })];
    const token = second.addToken();
    const options = { files: { "main.tf": REQUIRED + block(first) + block(second, { alias: "far", token }) }, env: {} };
    expect(await external(first, "nodes", {}, options)).toContain("several clusters");
    expect((await external(first, "nodes", { endpoint: second.endpoint }, options)).best).toBe("oak");
    expect(first.requests).toEqual([]);
  });

  test("is not guessed when the plan's variable file may name another cluster", async () => {
    const [first, second] = [await clusterFor(), await clusterFor({ nodes: ["oak"] })];
    const files = {
      "main.tf": `${REQUIRED}variable "url" {}\n${block({ ...first, endpoint: "${var.url}" })}`,
      "terraform.tfvars": `url = "${first.endpoint}"`,
      "env/prod.tfvars": `url = "${second.endpoint}"`,
    };
    expect(await external(first, "nodes", {}, { files, env: {} })).toContain("several clusters");
    expect((await external(first, "nodes", { endpoint: second.endpoint }, { files, env: {} })).best).toBe("oak");
  });
});

test("a query saved on Windows is read, and an unknown program is exit 1", async () => {
  const cluster = await clusterFor();
  expect((await external(cluster, "nodes", {}, { stdin: '\ufeff{\r\n"candidates": "birch"\r\n}' })).best).toBe("birch");
  expect(await external(cluster, "nodez")).toContain("locate");
});

test.each([
  [(url) => ({ endpoint: `${url}/?token=hunter2` }), "endpoint: a query must hold no secret"],
  [(url) => ({ endpoint: url.replace("//", "//root:hunter2@") }), "endpoint: a query must hold no secret"],
  [() => ({ api_key: "hunter2" }), "api_key: a query must hold no secret"],
  [() => ({ endpoint: "ftp://127.0.0.1" }), "endpoint is not the URL of a node"],
  [() => ({ fingerprint: "hunter2" }), "fingerprint is not a SHA-256 fingerprint"],
])("a bad connection setting is refused by its key: %#", async (queryFor, message) => {
  const cluster = await clusterFor();
  const error = await external(cluster, "nodes", queryFor(cluster.endpoint));
  expect(error).toContain(`Error: ${message}`);
  expect(error).not.toContain("hunter2");
});
