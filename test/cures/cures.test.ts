import { CASES, testCures } from "./harness.ts";

testCures(CASES.filter(({ provider }) => !provider));
