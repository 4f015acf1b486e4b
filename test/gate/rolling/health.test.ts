import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { lookAt } from "../../../src/gate/rolling/fleet.ts";
import { awaitReturn } from "../../../src/gate/rolling/health.ts";
import { Project } from "../../../src/project/project.ts";
import { estate } from "../../support/estate.ts";
import { cleanEnvironment, tfpx } from "../../support/run.ts";
import { temporaryTree } from "../../support/tree.ts";

const PLACE = { vmid: 101, node: "alder" };

function wait(command, { address = "t.a", timeoutSeconds = 30, signal = new AbortController().signal } = {}) {
  const health = { command, timeoutSeconds, cwd: temporaryTree(), env: cleanEnvironment() };
  return { cwd: health.cwd, result: awaitReturn(address, async () => [PLACE], health, signal) };
}

test("the check is repeated until it succeeds, and the address stays text", async () => {
  const address = 't.a["$(touch made); x"]';
  const { cwd, result } = wait(
    'test -e seen; status=$?; echo "$TFPX_ADDRESS $TFPX_VMID $TFPX_NODE" > seen; exit $status',
    { address },
  );
  expect(await result).toEqual(PLACE);
  expect([readFileSync(join(cwd, "seen"), "utf8"), existsSync(join(cwd, "made"))]).toEqual([
    `${address} 101 alder\n`,
    false,
  ]);
});

test("a failure has the status and the output", async () => {
  expect(await wait("echo refused >&2; exit 7", { timeoutSeconds: 2 }).result).toEqual({
    why: expect.stringContaining("status 7"),
    output: "refused",
  });
});

test("a check that hangs is ended with what it has started", async () => {
  const { cwd, result } = wait("(sleep 2; touch late) & wait", { timeoutSeconds: 0.2 });
  expect((await result).why).toContain("did not end");
  await sleep(2500);
  expect(existsSync(join(cwd, "late"))).toBe(false);
});

test("a process that the check leaves behind is not waited for", async () => {
  const { cwd, result } = wait("(sleep 5; touch late) &");
  expect([await result, existsSync(join(cwd, "late"))]).toEqual([PLACE, false]);
});

test("an interrupt ends the wait", async () => {
  expect(await wait("sleep 60", { signal: AbortSignal.timeout(50) }).result).toHaveProperty("why");
});

test("a guest is back when it runs, wherever that is, and HA has settled", async () => {
  const address = "proxmox_virtual_environment_vm.a";
  const main = 'resource "proxmox_virtual_environment_vm" "a" { node_name = "alder" }\n';
  const { cluster, cwd, env, statePath, vmidOf } = await estate({
    files: { "main.tf": main },
    guests: { [address]: "alder" },
  });
  const look = lookAt(
    await Project.open({ directory: cwd, cwd, env, stateFile: statePath, variables: [], connection: {} }),
  );
  const [vmid, seen] = [vmidOf(address), async () => (await look([address]))[0]];
  cluster.move(vmid, "birch");
  expect(await look([address, "t.other"])).toEqual([
    { vmid, node: "birch" },
    { why: "it is not in state", isFinal: true },
  ]);
  await cluster.gui.stop(vmid);
  expect(await seen()).toEqual({ why: "it is stopped" });
  await cluster.gui.start(vmid);
  cluster.setHaState(vmid, "request_stop");
  expect(await seen()).toEqual({ why: "its HA state is request_stop" });
  cluster.setHaState(vmid, "started");
  cluster.setOffline("birch");
  expect(await seen()).toHaveProperty("why");
});

test.each([
  ["apply --rolling 0", "not a number of guests"],
  ["plan --rolling=all", "not a number of guests"],
  ["apply --rolling 1 --health-timeout 5m", "not a number of seconds"],
  ["apply --rolling 1 --health-check=", "health-check"],
  ["apply --health-check true", "need --rolling"],
  ["apply --rolling 1 saved.tfplan", "only be applied whole"],
  ["apply --rolling 1 -refresh-only", "takes no guest down"],
  ["apply --rolling 1 -state-out=new", "the old state"],
  ["destroy --rolling 1", "no guest comes back"],
])("%s is refused before it plans", async (line, words) => {
  const result = await tfpx(line.split(" "), { cwd: temporaryTree({ "main.tf": "" }) });
  expect(result).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining(words) });
});
