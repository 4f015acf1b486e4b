import { describe, expect, test } from "vitest";
import { SUITES } from "./fields/index.ts";
import { verdictOn } from "./fields/verdicts.ts";
import { recordedCases, replay } from "./replay.ts";

describe.for(SUITES.map((suite) => [suite.name, suite.provider.label, suite]))("%s, %s", ([type, , suite]) => {
  test("every field has a case", () => expect(suite.uncovered).toEqual([]));

  const cases = recordedCases(type, suite.provider);
  if (cases.length === 0) return;
  test("the forecast is what the real provider then did", async () => {
    const { cluster, json } = await replay(suite.provider, cases);
    const { impact } = await json();
    const faults = cases.flatMap(({ name, changes, outcome, isRefused }) => {
      const forecast = impact.find(({ address }) => address === changes[0].address);
      const { isMissed, isFalseAlarm, wrong } = verdictOn(forecast, outcome);
      const isWrongAlarm = isFalseAlarm && forecast.details.every(({ certain }) => certain);
      const others = isRefused ? [] : [...wrong, ...(isWrongAlarm ? ["a false alarm"] : [])];
      return [...(isMissed ? ["missed"] : []), ...others].map((fault) => `${name}: ${fault}`);
    });
    expect(faults).toEqual([]);
    expect(cluster.requests.filter(({ method }) => method !== "GET")).toEqual([]);
  });
});
