// The runs of test/providers-live/settings.test.ts, in which the real providers found the result's plan empty.
import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { estate } from "../../support/estate.ts";
import { casesOf } from "./cases.ts";
import { keysIn, readRun, restore } from "./recorded.ts";
import { MATRIX, SHAPES, TYPES } from "./shapes.ts";

const attributesIn = ({ resources }) =>
  resources.flatMap(({ instances }) => instances.map(({ attributes }) => attributes));

test.for(MATRIX)("%s, %s: sync makes the recorded change, and undo reverses it", async ([name, shape]) => {
  const { applied, changed, before, after } = readRun(name, shape);
  const guests = applied.map(({ vmid, type, node }) => ({ vmid, type, node }));
  const site = await estate({ files: before.files, guests: {}, cluster: { guests } });
  writeFileSync(site.statePath, JSON.stringify(before.state));
  const now = () => [site.files(), attributesIn(JSON.parse(site.stateText()))];
  const cases = casesOf(name, shape);
  const keysOf = (some) =>
    Object.fromEntries(some.map((each) => [SHAPES[shape].addressOf(TYPES[name], each.name), each.keys]));
  restore(site.cluster, applied);
  expect(await site.json(["diff"])).toMatchObject({ status: 0, differences: [] });

  restore(site.cluster, changed);
  expect(keysIn(await site.json(["diff"]), "cluster")).toEqual(keysOf(cases));
  expect(await site.json(["sync"])).toMatchObject({ status: 0, outcome: "written" });
  expect(now()).toEqual([after.files, attributesIn(after.state)]);
  expect(await site.json(["diff"])).toMatchObject({ status: 0, differences: [] });

  restore(site.cluster, applied);
  expect(keysIn(await site.json(["diff"]), "cluster")).toMatchObject(keysOf(cases.filter(({ isRead }) => isRead)));
  expect((await site.run(["undo"])).status).toBe(0);
  expect(now()).toEqual([before.files, attributesIn(before.state)]);
});
