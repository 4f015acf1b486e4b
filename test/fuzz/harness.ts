// Runs a parser's properties: a few cases from a fixed seed, or with FUZZ_SECONDS, new ones for that long.
import { randomInt } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { printable } from "../../src/support/text.ts";

const SECONDS = Number(process.env.FUZZ_SECONDS ?? 0);
const SEED = Number(process.env.FUZZ_SEED ?? (SECONDS ? randomInt(2 ** 31) : 18));
/** A thousand times what a case takes, and counted in CPU, so that a busy machine does not reach it. */
const HANG_MICROSECONDS = 10e6;

/** Each property is `{runs, prepare}`, and `prepare` resolves to an arbitrary and the check of one of its cases. */
export function fuzzer(parser, properties) {
  const entries = Object.entries(properties);
  const milliseconds = (SECONDS * 1000) / entries.length;
  describe(`${parser}:`, () => {
    for (const [name, { runs, prepare }] of entries)
      test(name, { timeout: milliseconds + 120_000 }, () => run(`${parser}: ${name}`, runs, milliseconds, prepare));
  });
}

async function run(name, runs, milliseconds, prepare) {
  const [cases, check] = await prepare();
  const outcomes = {};
  const property = fc.asyncProperty(cases, async (each) => {
    const start = process.cpuUsage();
    const outcome = (await check(each)) ?? "passed";
    expect(process.cpuUsage(start).user, "microseconds of CPU for one case").toBeLessThan(HANG_MICROSECONDS);
    outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  });
  if (!milliseconds) return fc.assert(property, { seed: SEED, numRuns: runs });
  // In rounds, since a case that is interrupted would go on after its servers and files have been removed.
  const end = Date.now() + milliseconds;
  for (let seed = SEED; Date.now() < end; seed++) await fc.assert(property, { seed, numRuns: runs });
  console.log(`${name}, from seed ${SEED}: ${JSON.stringify(outcomes)}`);
}

/** A command may refuse, but only in its own words, and with nothing in them that a terminal would obey. */
export function expectOwnWords({ status, output }) {
  expect([0, 1, 2]).toContain(status);
  expect(output).not.toMatch(/Please report this|^Error: E[A-Z]+: |^\s+at .*:\d+:\d+\)?$/m);
  expect(output).toBe(printable(output));
}
