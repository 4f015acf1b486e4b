import { describe } from "vitest";
import { CASES, testCures } from "../cures/harness.ts";

describe.concurrent("with a real provider", () => testCures(CASES.filter(({ provider }) => provider)));
