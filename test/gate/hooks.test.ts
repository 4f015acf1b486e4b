import { expect, test, vi } from "vitest";
import { UserError } from "../../src/support/errors.ts";
import { clusterWith, gateBefore, TEMPLATE } from "./support.ts";

const START = "/nodes/alder/qemu/101/status/start";

async function setUp() {
  const cluster = await clusterWith({ guests: [TEMPLATE, { vmid: 101, status: "stopped" }] });
  return { cluster, ...(await gateBefore(cluster)) };
}

test("a start waits for the hook, while other guests' requests pass", async () => {
  const { cluster, gate, bpg } = await setUp();
  const [seen, releases] = [[], []];
  gate.before(({ action, vmid }) => {
    seen.push(`${action} ${vmid}`);
    if (action === "start") return new Promise((resolve) => releases.push(resolve));
  });
  const started = bpg.write("POST", START, { timeout: 30 });
  await vi.waitFor(() => expect(releases).toHaveLength(1));
  expect(await bpg.clone(102)).toBe("OK");
  expect(cluster.record.starts).toEqual([]);
  releases[0]();
  expect(await started).toBe("OK");
  expect(cluster.requests.find(({ path }) => path === START).params).toEqual({ timeout: "30" });
  expect(await bpg.write("POST", "/nodes/alder/qemu/101/status/shutdown")).toBe("OK");
  expect(seen).toEqual(["start 101", "clone 102", "stop 101"]);
});

test.each([
  [new UserError("its disks are missing", "Attach them."), /its disks are missing/],
  [new TypeError("secret"), /fault \(TypeError\), and did not send the request to start guest 101/],
])("a hook that fails keeps the request from the cluster: %s", async (error, words) => {
  const { cluster, gate, bpg, said } = await setUp();
  gate.before(() => Promise.reject(error));
  expect(await bpg.write("POST", START)).toMatch(words);
  expect(said.join()).toMatch(words);
  expect(cluster.record.starts).toEqual([]);
});

const CREATE = ["POST", "/nodes/alder/lxc", { vmid: 201, start: 1, rootfs: "ceph:1", description: "a&start=1" }];

test("a hook can leave out a parameter, and work on the guest before its task is seen to end", async () => {
  const { cluster, gate, bpg } = await setUp();
  const afterwards = async () => {
    expect(cluster.guest(201).status).toBe("stopped");
    // This would wait for ever if the create still had its place.
    expect(await bpg.clone(102)).toBe("OK");
  };
  gate.before(({ action }) => (action === "create" ? { without: ["start"], afterwards } : undefined));
  expect(await bpg.write(...CREATE)).toBe("OK");
  expect([cluster.guest(201).config.description, cluster.guest(102).vmid]).toEqual(["a&start=1\n", 102]);
});

test("the task fails if that work does", async () => {
  const { gate, bpg } = await setUp();
  gate.before(() => ({ afterwards: () => Promise.reject(new UserError("its disks are missing", "Attach them.")) }));
  expect(await bpg.write(...CREATE)).toBe("its disks are missing. Attach them.");
});
