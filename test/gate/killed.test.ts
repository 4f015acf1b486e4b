import { readdirSync } from "node:fs";
import { execa } from "execa";
import { describe, expect, onTestFinished } from "vitest";
import { testWith } from "../support/binaries.ts";
import { BIN, cleanEnvironment } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";

describe.each([
  ["tfpx alone", 1],
  ["its whole process group", -1],
])("SIGKILL of %s", (_whom, sign) => {
  testWith("tofu")("leaves no plan file", async () => {
    const [cwd, TMPDIR] = [temporaryTree({ "main.tf": 'resource "terraform_data" "a" {}\n' }), temporaryTree()];
    const env = cleanEnvironment({ TMPDIR });
    const child = execa(process.execPath, [BIN, "apply"], {
      cwd,
      env,
      extendEnv: false,
      detached: true,
      reject: false,
    });
    onTestFinished(() => child.kill("SIGKILL"));
    const plans = () => readdirSync(TMPDIR, { recursive: true }).filter((path) => path.endsWith("plan"));
    let shown = "";
    child.stdout.on("data", (chunk) => {
      shown += chunk;
    });
    await expect.poll(() => shown, { timeout: 60_000 }).toContain("Enter a value");
    expect(plans()).toHaveLength(1);
    process.kill(sign * child.pid, "SIGKILL");
    await expect.poll(plans, { timeout: 10_000 }).toEqual([]);
  });
});
