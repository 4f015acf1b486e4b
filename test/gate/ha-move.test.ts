import { expect, test } from "vitest";
import { clusterWith, gateBefore } from "./support.ts";

async function migration(options = {}) {
  const cluster = await clusterWith({ guests: [{ vmid: 101, ha: true }], haRoundMs: 100, ...options });
  const { bpg } = await gateBefore(cluster);
  const migrate = () => bpg.write("POST", "/nodes/alder/qemu/101/migrate", { target: "birch", online: 1 });
  return { cluster, migrate };
}

const looks = (cluster) => cluster.requests.filter(({ path }) => path === "/cluster/resources").length;

async function untilSeen(cluster) {
  const before = looks(cluster);
  await expect.poll(() => looks(cluster), { timeout: 20_000 }).toBeGreaterThan(before + 1);
}

test("the task of an HA guest's migration runs until the guest has arrived", async () => {
  const { cluster, migrate } = await migration();
  cluster.duringMigration(() => untilSeen(cluster));
  expect([await migrate(), cluster.guest(101).node]).toEqual(["OK", "birch"]);
});

test("it fails if the move does", async () => {
  const { cluster, migrate } = await migration();
  cluster.duringMigration(async () => {
    await untilSeen(cluster);
    throw new Error("migration aborted");
  });
  expect(await migrate()).toContain("HA did not move guest 101 to birch, and it is on alder");
});

test("it fails if HA never acts", async () => {
  const { migrate } = await migration({ haRoundMs: 3_600_000 });
  expect(await migrate()).toContain("HA has not moved guest 101 to birch");
});

test("it claims nothing if the guest cannot be seen", async () => {
  const { cluster, migrate } = await migration();
  cluster.inject({ path: "/cluster/resources", status: 500, reason: "no quorum" });
  expect(await migrate()).toContain("it is unknown whether HA has moved guest 101");
});
