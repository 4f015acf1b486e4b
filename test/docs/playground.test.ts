import { existsSync } from "node:fs";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { addExampleGuests } from "../demo/example.ts";
import { SIM_HELP, simFor } from "../demo/sim.ts";
import { startCluster } from "../simulator/index.ts";
import { testWith } from "../support/binaries.ts";
import { TOP } from "./page.ts";

async function simulated() {
  const cluster = await startCluster();
  onTestFinished(() => cluster.close());
  addExampleGuests(cluster);
  const sim = simFor(cluster);
  return { cluster, sim: async (line) => sim(line.split(" ")) };
}

testWith("bash")("the shell reaches only the simulated cluster, and is removed on exit", async () => {
  const input = "sim fail alder\ntfpx status\necho $TFPX_ENDPOINT$PROXMOX_VE_ENDPOINT.\npwd\n";
  const env = { TFPX_ENDPOINT: "https://127.0.0.1:1", PROXMOX_VE_ENDPOINT: "https://127.0.0.1:1" };
  const { stdout } = await execa({ cwd: TOP, input, env })`npm run --silent demo -- --shell`;
  expect(stdout).toContain("destroy and recreate");
  const [endpoints, directory] = stdout.split("\n").slice(-2);
  expect([endpoints, directory.endsWith("infra"), existsSync(directory)]).toEqual([".", true, false]);
});

test("every example in sim's help works, in that order", async () => {
  const { cluster, sim } = await simulated();
  for (const [, line] of SIM_HELP.matchAll(/^ {2}sim (.+?) {2}/gm)) await sim(line);
  expect(await sim("list")).toMatch(/105 +web +birch.*111 +worker-1 +cedar.*160 +wiki/s);
  expect(cluster.guest(105).config).toMatchObject({ memory: "4096", scsi0: expect.stringContaining("size=20G") });
});

test.each([
  ["fail cedar", "fail another node"],
  ["fail oak", "no node oak"],
  ["migrate web cedar", "not a VMID"],
  ["migrate 999 cedar", "no guest 999"],
  ["set 101 memory", "KEY=VALUE"],
  ["set 101", "one of these"],
  ["explode", "one of these"],
])("sim %s says what is wrong", async (line, message) => {
  await expect((await simulated()).sim(line)).rejects.toThrow(message);
});

test("sim keeps quorum, and moves nothing to a dead node", async () => {
  const { sim } = await simulated();
  await sim("fail alder");
  await expect(sim("fail birch")).rejects.toThrow("sim recover alder");
  await expect(sim("migrate 101 alder")).rejects.toThrow("sim recover alder");
});
