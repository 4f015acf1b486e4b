import { expect, test } from "vitest";
import { writeTree } from "../support/tree.ts";
import { FIXED, firstMoved, MAIN } from "./support.ts";

const checkOut = (site, text) => writeTree(site.cwd, { "main.tf": text });

test("R7: undo on a branch that lacks the change says so, and keeps the entry", async () => {
  const site = await firstMoved();
  await site.run(["sync-nodes", "--config-only"]);
  checkOut(site, MAIN);
  const { status, output } = await site.run(["undo"]);
  expect([status, output]).toEqual([1, expect.stringMatching(/that change is not in main\.tf.*the entry was kept/s)]);
  checkOut(site, FIXED);
  expect(await site.json(["undo"])).toMatchObject({ status: 0, outcome: "written", number: 1 });
  expect(site.files()["main.tf"]).toBe(MAIN);
});

test("R7: where it can restore only the state, the entry stays open for the files", async () => {
  const site = await firstMoved();
  await site.run(["sync-nodes"]);
  checkOut(site, MAIN);
  expect((await site.run(["undo"])).stdout).toContain("That change was not in main.tf");
  expect([site.stored("a").node_name, (await site.json(["undo"])).outcome]).toEqual(["alder", "nothing"]);
  checkOut(site, FIXED);
  expect(await site.json(["undo"])).toMatchObject({ status: 0, outcome: "written", files: ["main.tf"] });
  expect([site.files()["main.tf"], site.stored("a").node_name]).toEqual([MAIN, "alder"]);
  checkOut(site, FIXED);
  expect((await site.json(["undo"])).outcome).toBe("nothing");
});

test("the same edit by a later change does not open an entry again", async () => {
  const site = await firstMoved();
  await site.run(["sync-nodes"]);
  checkOut(site, MAIN);
  await site.run(["undo"]);
  await site.run(["sync-nodes"]);
  expect((await site.json(["undo", "--list"])).changes.map(({ undone }) => undone)).toEqual([false, true]);
});
