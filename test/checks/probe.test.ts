import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { isRunning } from "../../src/changes/lock.ts";
import { estate } from "../support/estate.ts";
import { BIN, cleanEnvironment } from "../support/run.ts";
import { BPG_VM } from "../support/states.ts";

const HUNG_BINARY = '#!/bin/sh\necho "$PPID $$" > pids\nexec sleep 300\n';
const MAIN = `terraform {\n  backend "http" {}\n}\n\nresource "${BPG_VM}" "web" {\n  node_name = "alder"\n}\n`;

test.each(["SIGINT", "SIGKILL"])("%s to check also ends its comparison and a hung `state pull`", async (signal) => {
  const files = { "main.tf": MAIN, tofu: HUNG_BINARY, ".terraform/terraform.tfstate": "{}" };
  const { cwd, env } = await estate({ files, guests: { [`${BPG_VM}.web`]: "alder" } });
  chmodSync(join(cwd, "tofu"), 0o755);
  const argv = [BIN, "check", "--binary", "./tofu", "--timeout", "200"];
  const check = execa(process.execPath, argv, { cwd, env: cleanEnvironment(env), extendEnv: false, reject: false });
  const patience = { timeout: 60_000, interval: 100 };
  const pids = await vi.waitFor(
    () =>
      /^(\d+) (\d+)\n/
        .exec(readFileSync(join(cwd, "pids"), "utf8"))
        .slice(1)
        .map(Number),
    patience,
  );
  onTestFinished(() => {
    for (const pid of pids.filter(isRunning)) process.kill(pid, "SIGKILL");
  });
  expect(pids).not.toContain(check.pid);
  check.kill(signal);
  expect((await check).signal).toBe(signal);
  await vi.waitFor(() => expect(pids.filter(isRunning)).toEqual([]), patience);
});
