import { describe, expect } from "vitest";
import { BPG, TELMATE } from "../providers-live/support/providers.ts";
import { testWith } from "../support/binaries.ts";
import { isFault } from "./run.ts";
import { readTape, replay, SAMPLE, summaryOf } from "./sample.ts";

const test = testWith("git");

describe.for([BPG, TELMATE])("following the advice, as recorded with $label", (provider) => {
  const tape = readTape(provider);
  test.for(SAMPLE)("seed %i", async (seed) => {
    const result = await replay(provider, seed, tape[seed]);
    expect(isFault(result), result.story).toBe(false);
    expect(summaryOf(result), result.story).toEqual(tape[seed].summary);
  });
});
