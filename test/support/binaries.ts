import { spawnSync } from "node:child_process";
import { test } from "vitest";

export function isInstalled(binary) {
  return spawnSync(binary, ["--version"], { env: { ...process.env, CHECKPOINT_DISABLE: "1" } }).status === 0;
}

/** `test`, for tests that run these programs. A missing one skips them with a note, and fails them in CI. */
export function testWith(...binaries) {
  const missing = binaries.filter((binary) => !isInstalled(binary)).join(" and ");
  if (!missing) return test;
  if (!process.env.CI) process.stderr.write(`Skipping tests that need ${missing}: not on PATH.\n`);
  return test.extend({
    installed: [
      async ({ skip }, _use) => {
        if (process.env.CI) throw new Error(`${missing} must be installed in CI`);
        skip(`needs ${missing}`);
      },
      { auto: true },
    ],
  });
}
