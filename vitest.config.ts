import { defineConfig } from "vitest/config";

const MINUTE = 60_000;

/** These would take `npm test` past three minutes on two cores, or install from the npm registry. */
const SLOW = [
  "test/{during,gate,push}/**/*.test.ts",
  "test/advice/sample.test.ts",
  "test/binary.test.ts",
  "test/changes/crash.test.ts",
  "test/changes/real-binaries.test.ts",
  "test/checks/backends.test.ts",
  "test/checks/drift.test.ts",
  "test/checks/pre-commit.test.ts",
  "test/checks/scheduled-job.test.ts",
  "test/cluster/suite.test.ts",
  "test/commands/plan.test.ts",
  "test/cures/cures.test.ts",
  "test/docs/examples.test.ts",
  "test/docs/playground.test.ts",
  "test/drift/disks/replay.test.ts",
  "test/drift/disks/shapes.test.ts",
  "test/drift/settings/compare.test.ts",
  "test/drift/settings/replay.test.ts",
  "test/hcl/limits.test.ts",
  "test/package.test.ts",
  "test/placement/modules.test.ts",
  "test/pve/client.test.ts",
  "test/rewrite/hazards.test.ts",
  "test/rewrite/pins.test.ts",
  "test/scenarios.test.ts",
  "test/sharing/sample.test.ts",
];

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    // The default leaves one core idle, which on two cores is half.
    maxWorkers: "100%",
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/providers-live/**", ...SLOW],
          testTimeout: 2 * MINUTE,
          hookTimeout: 2 * MINUTE,
        },
      },
      { test: { name: "slow", include: SLOW, testTimeout: 10 * MINUTE, hookTimeout: 10 * MINUTE } },
      {
        test: {
          name: "providers",
          include: ["test/providers-live/**/*.test.ts"],
          // The providers spend most of their time asleep between polls.
          maxConcurrency: 8,
          testTimeout: 15 * MINUTE,
          hookTimeout: 15 * MINUTE,
        },
      },
    ],
  },
});
