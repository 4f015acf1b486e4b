import { expect, test } from "vitest";
import { clusterFor } from "../pve/support.ts";
import { GIB } from "../simulator/index.ts";
import { tfpx } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";

async function setUp(files = () => ({})) {
  const nodes = ["alder", { name: "birch", mem: 10 * GIB, cpu: 0.12 }, { name: "cedar", mem: 20 * GIB }];
  const cluster = await clusterFor({
    nodes,
    guests: [{ vmid: 101 }, { vmid: 102, node: "cedar" }, { vmid: 900, template: true }],
  });
  cluster.setOffline("alder");
  const env = {
    PROXMOX_VE_ENDPOINT: cluster.endpoint,
    PROXMOX_VE_API_TOKEN: cluster.token,
    PROXMOX_VE_INSECURE: "true",
  };
  const cwd = temporaryTree(files(cluster));
  return (...args) => tfpx(["nodes", ...args], { cwd, env });
}

test("shows every node, and why one is not eligible", async () => {
  const nodes = await setUp();
  expect(await nodes("--storage", "ceph")).toMatchObject({
    status: 0,
    stdout: `NODE   LOAD  FREE MEMORY       GUESTS  ELIGIBLE
alder  -     -                 1       no: offline
birch  12%   54.0 of 64.0 GiB  0       yes, best
cedar  5%    44.0 of 64.0 GiB  1       yes
`,
  });
});

test("--best and --json are for scripts", async () => {
  const nodes = await setUp();
  expect((await nodes("--best", "--candidates", "alder,cedar")).stdout).toBe("cedar\n");
  const json = JSON.parse((await nodes("--json", "--min-free-memory-mb", "50000")).stdout);
  expect(json).toMatchObject({
    version: 1,
    best: "birch",
    nodes: [{ load: null }, { freeMemoryMb: 55296, eligible: true }, { reason: "has 45056 MiB free, less than 50000" }],
  });
});

test("no eligible node is never success, and a bad filter is named", async () => {
  const nodes = await setUp();
  expect((await nodes("--candidates", "alder")).status).toBe(2);
  expect(await nodes("--candidates", "alder", "--best")).toMatchObject({ status: 1, stdout: "" });
  expect((await nodes("--min-free-memory-mb", "4G")).stderr).toContain("--min-free-memory-mb takes a number");
  expect((await nodes("--candidates", "")).stderr).toContain("--candidates is empty");
});

test("in a root module, the provider block comes before the provider's variables", async () => {
  const other = await clusterFor({ nodes: ["oak"] });
  const nodes = await setUp(() => ({ "main.tf": `provider "proxmox" {\n  endpoint = "${other.endpoint}"\n}\n` }));
  expect((await nodes("--best")).stdout).toBe("oak\n");
});
