import { expect, onTestFinished, test } from "vitest";
import { blocksOf } from "../docs/page.ts";
import { AUDITOR } from "../simulator/index.ts";
import { vmConfigOf } from "./blocks.ts";
import { simulatedCluster } from "./simulated.ts";
import { runSuite } from "./suite.ts";

async function start() {
  const simulated = await simulatedCluster();
  onTestFinished(simulated.close);
  const { cluster, env } = simulated;
  async function run(changed = {}, options = {}) {
    const lines = [];
    const given = { ...env, TFPX_TEST_PROVIDERS: "none", ...changed };
    const status = await runSuite({ env: given, print: (line) => lines.push(line), ...options });
    return { status, output: lines.join("\n") };
  }
  const writes = () => cluster.requests.filter(({ method }) => method !== "GET");
  const vmids = () => cluster.guests().map(({ vmid }) => vmid);
  return { ...simulated, run, writes, vmids };
}

/** A scenario that makes a running VM under HA, and then does `next`. */
const scenario = (name, next) => ({
  name,
  title: `the ${name} scenario`,
  async run(sandbox, root) {
    const vm = root.guest(0);
    await sandbox.create("qemu", vm.vmid, { ...vmConfigOf(vm), start: 1 });
    await sandbox.api.write("POST", "/cluster/ha/resources", { sid: `vm:${vm.vmid}` });
    await next(sandbox);
  },
});

test("has no default endpoint, and reads none of tfpx's or a provider's variables", async () => {
  const { cluster } = await start();
  const env = { TFPX_ENDPOINT: cluster.endpoint, TFPX_API_TOKEN: cluster.token, PROXMOX_VE_ENDPOINT: cluster.endpoint };
  const lines = [];
  expect(await runSuite({ env, print: (line) => lines.push(line) })).toBe(2);
  const asked = lines.join("\n").match(/(?<=Set TFPX_TEST_)\w+/g);
  expect(asked).toEqual(["ENDPOINT", "TOKEN", "VMIDS", "POOL", "STORAGE"]);
  expect(cluster.requests).toEqual([]);
});

test.for([
  ["a guest in the range", (cluster) => void cluster.addGuest({ vmid: 9109 }), /they hold guest 9109/],
  ["a guest in the pool", (cluster) => void cluster.addGuest({ vmid: 101, pool: "tfpx-test" }), /they hold guest 101/],
  [
    "a volume of the range on another storage",
    (cluster) => void cluster.addVolume("local-lvm:vm-9103-disk-0", { node: "birch", size: "1G" }),
    /they hold volume local-lvm:vm-9103-disk-0/,
  ],
  [
    "a token that cannot see all of the range",
    (cluster) => ({ TFPX_TEST_TOKEN: cluster.addToken({ hidden: [9104] }) }),
    /lacks VM.Allocate on \/vms\/9104/,
  ],
  ["an auditor's token", (cluster) => ({ TFPX_TEST_TOKEN: cluster.addToken({ privileges: AUDITOR }) }), /lacks/],
  ["a node that is down", (cluster) => void cluster.setOffline("birch"), /birch is not online/],
  ["a wrong token", () => ({ TFPX_TEST_TOKEN: "root@pam!tfpx=wrong" }), /401.*\nCheck TFPX_TEST_TOKEN/],
  ["an unknown authority", () => ({ TFPX_TEST_CA_FILE: "" }), /set TFPX_TEST_CA_FILE/],
  ["a missing pool", () => ({ TFPX_TEST_POOL: "other" }), /pveum pool add other/],
  ["a missing storage", () => ({ TFPX_TEST_STORAGE: "other" }), /cannot take disk images on any node/],
  ["a short range", () => ({ TFPX_TEST_VMIDS: "9100-9105" }), /10 to 100 unused VMIDs/],
  ["a range that runs backwards", () => ({ TFPX_TEST_VMIDS: "9109-9100" }), /10 to 100 unused VMIDs/],
])("refuses %s, and writes nothing", async ([, arrange, message]) => {
  const { cluster, run, writes } = await start();
  const { status, output } = await run(arrange(cluster));
  expect(output).toMatch(message);
  expect([status, writes()]).toEqual([2, []]);
});

test("reports a failure without the secret, cleans up, and goes on", async () => {
  const { cluster, run, vmids, strayWrites } = await start();
  const volumes = cluster.allVolumes();
  const failing = scenario("first", () => Promise.reject(new Error(`${cluster.endpoint} refused ${cluster.token}`)));
  const skipped = { name: "third", needs: [() => false, () => "needs more"] };
  const { status, output } = await run({}, { scenarios: [failing, scenario("second", () => {}), skipped] });
  expect(output).toContain(
    [
      "  FAILED   first             the first scenario",
      "    https://(hidden) refused root@pam!tfpx=(hidden)",
      "  passed   second            the second scenario",
      "  skipped  third             needs more",
      "",
      "1 passed, 1 failed, 1 skipped. The VMIDs and the pool are empty again.",
    ].join("\n"),
  );
  expect([status, vmids(), cluster.allVolumes(), strayWrites()]).toEqual([1, [9099, 9110], volumes, []]);
});

test("cleans up after an interruption, and starts nothing more", async () => {
  const { run, vmids } = await start();
  const interrupt = new AbortController();
  const scenarios = [scenario("first", () => interrupt.abort()), scenario("second", () => {})];
  const { status, output } = await run({}, { scenarios, signal: interrupt.signal });
  expect(output).toMatch(/skipped +second +the run was interrupted/);
  expect([status, vmids()]).toEqual([1, [9099, 9110]]);
});

test("stops, and leaves alone a guest that someone else makes in the range meanwhile", async () => {
  const { cluster, run, vmids } = await start();
  const scenarios = [
    scenario("first", () => cluster.addGuest({ vmid: 9105, name: "web" })),
    scenario("second", () => {}),
  ];
  const { status, output } = await run({}, { scenarios });
  expect(output).toMatch(/could not clean up.*\n +guest 9105/);
  expect(output).not.toContain("second");
  expect([status, vmids()]).toEqual([1, [9099, 9110, 9105]]);
});

test("a simulated run notices a write outside the range", async () => {
  const { run, strayWrites } = await start();
  const stray = scenario("stray", ({ api }) => api.write("PUT", "/nodes/alder/qemu/9099/config", { cores: 2 }));
  await run({}, { scenarios: [stray] });
  expect(strayWrites()).toEqual(["PUT /nodes/alder/qemu/9099/config cores=2"]);
});

test("starts with the variables that the manual shows, whose tokens are those of a simulated run", async () => {
  const { cluster, env } = await start();
  const [onNode, inShell] = blocksOf("docs/versions.md").map(({ body }) => body);
  const [pools, tokens] = [[], new Map()];
  for (const line of onNode.trim().split("\n")) {
    const [, noun, verb, subject, user, name] = line.split(" ");
    if (noun === "pool") pools.push(subject);
    else if (noun !== "user") cluster.pveum(line);
    else if (verb === "add") cluster.addUser({ username: subject, groups: [] });
    else tokens.set(`${user}!${name}=SECRET`, cluster.addToken({ user, name, privsep: !line.endsWith("--privsep 0") }));
  }
  const exported = [...inShell.matchAll(/(\w+)='?([^'\s]+)/g)].map(([, name, text]) => [
    name,
    tokens.get(text) ?? text,
  ]);
  const { TFPX_TEST_ENDPOINT, TFPX_TEST_CA_FILE } = env;
  const given = { ...Object.fromEntries(exported), TFPX_TEST_ENDPOINT, TFPX_TEST_CA_FILE, TFPX_TEST_PROVIDERS: "none" };
  const lines = [];
  const status = await runSuite({ env: given, scenarios: [], print: (line) => lines.push(line) });
  expect([status, pools], lines.join("\n")).toEqual([0, [given.TFPX_TEST_POOL]]);
  const held = (token) => new Set(cluster.privilegesOf(token.split("=")[0], "/"));
  for (const name of ["TFPX_TEST_READ_TOKEN", "TFPX_TEST_WRITE_TOKEN"])
    expect(held(given[name])).toEqual(held(env[name]));
});
