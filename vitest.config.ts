import { defineConfig } from "vitest/config";

const MINUTE = 60_000;

/** These take over half a minute each, or install from the npm registry. */
const SLOW = [
  "test/binary.test.ts",
  "test/changes/crash.test.ts",
  "test/checks/pre-commit.test.ts",
  "test/package.test.ts",
  "test/rewrite/pins.test.ts",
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
