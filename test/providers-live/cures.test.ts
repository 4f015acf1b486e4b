import { CASES, testCures } from "../cures/harness.ts";

testCures(CASES.filter(({ provider }) => provider));
