import { expect, test } from "vitest";
import { UserError } from "../../src/support/errors.ts";
import { writeTree } from "../support/tree.ts";
import { A, B, FIXED, firstMoved, MAIN, standInPlans, vm } from "./support.ts";

const VERIFY = ["sync-nodes", "--verify"];
const fail = () => {
  throw new UserError("`tofu plan` failed", "Put that right.");
};
const harmsOther = (text) => (text.includes("birch") ? [B] : []);
const saying = (words) => ({ code: "verify-failed", nextStep: expect.stringContaining(words) });
const historyOf = async (site) =>
  (await site.json(["undo", "--list"])).changes.map(({ summary, undone }) => [summary.split(":")[0], undone]);

async function importStranger(site) {
  site.cluster.addGuest({ vmid: 300, name: "stranger", node: "cedar" });
  expect(await site.json(["import", "--vmid", "300", "--provider", "bpg"])).toMatchObject({ outcome: "written" });
}

test("R1: a right fix stays when another guest moves between the plans, which is named", async () => {
  const site = await firstMoved();
  const plans = standInPlans(site, { 2: () => site.move({ [B]: "cedar" }) });
  const result = await site.json(VERIFY);
  expect(result).toMatchObject({ status: 2, outcome: "written" });
  expect(result.problems).toMatchObject([
    saying("The change was kept"),
    { code: "changed-meanwhile", address: B, message: expect.stringContaining("from alder to cedar") },
  ]);
  expect([site.files()["main.tf"], site.stored("a").node_name, plans.count]).toEqual([FIXED, "birch", 2]);
});

test.for([
  ["the endpoint goes away", "cedar", "stopped answering"],
  ["another guest's node goes down", "alder", "alder went down"],
])("R1: and when %s", async ([, node, cause]) => {
  const site = await firstMoved();
  standInPlans(site, { 2: () => fail(site.cluster.setOffline(node)) });
  expect(await site.json(VERIFY)).toMatchObject({
    status: 2,
    outcome: "written",
    problems: [saying("The change was kept"), { code: "changed-meanwhile", message: expect.stringContaining(cause) }],
  });
  expect(site.files()["main.tf"]).toBe(FIXED);
});

test("a plan that fails once, for no reason that lasts, is made again", async () => {
  const site = await firstMoved();
  standInPlans(site, { 2: fail });
  expect(await site.json(VERIFY)).toMatchObject({ status: 0, outcome: "written", problems: [] });
});

test.for([
  [
    "the owner saves another file",
    (site) => [{ 2: () => writeTree(site.cwd, { "x.tf": "" }) }, () => ("x.tf" in site.files() ? [B] : [])],
  ],
  ["every plan fails from then on", () => [{ 2: fail, 3: fail, 4: fail }]],
])("a plan that is no better without the change does not count against it: %s", async ([, arrange]) => {
  const site = await firstMoved();
  standInPlans(site, ...arrange(site));
  const { problems, ...result } = await site.json(VERIFY);
  expect([result, problems[0]]).toMatchObject([{ status: 2, outcome: "written" }, saying("no better without it")]);
  expect([site.files()["main.tf"], site.stored("a").node_name]).toEqual([FIXED, "birch"]);
});

test("R2: an import that finishes meanwhile stays, and so does the right fix", async () => {
  const site = await firstMoved();
  standInPlans(site, { 2: () => importStranger(site).then(() => site.move({ [B]: "cedar" })) });
  expect(await site.json(VERIFY)).toMatchObject({ status: 2, outcome: "written" });
  expect(await historyOf(site)).toEqual([
    ["import", false],
    ["sync-nodes", false],
  ]);
});

test("R2: a change that is to blame is undone, and the import that finished meanwhile is not", async () => {
  const site = await firstMoved();
  standInPlans(site, { 2: () => importStranger(site) }, harmsOther);
  const { problems, ...result } = await site.json(VERIFY);
  expect([result, problems[0]]).toMatchObject([{ status: 2, outcome: "undone" }, saying("made the plan worse")]);
  expect([site.files()["main.tf"], site.stored("a").node_name]).toEqual([MAIN, "alder"]);
  expect(await historyOf(site)).toEqual([
    ["import", false],
    ["sync-nodes", true],
  ]);
});

test("a change that can no longer be undone is said to be written", async () => {
  const site = await firstMoved();
  const edit = () => writeTree(site.cwd, { "main.tf": FIXED.replace('"birch"', '"birch" # mine') });
  standInPlans(site, { 2: edit }, harmsOther);
  const { problems, ...result } = await site.json(VERIFY);
  expect(result).toMatchObject({ status: 2, outcome: "written" });
  expect(problems.at(-1).message).toMatch(/the change is written, but .*cannot undo/);
  expect(JSON.stringify(problems)).not.toContain("Nothing was changed");
});

test("a change that another run has undone is not said to be kept", async () => {
  const site = await firstMoved();
  let isUndone = false;
  const undo = async () => {
    isUndone = (await site.run(["undo"])).status === 0;
  };
  standInPlans(site, { 2: undo }, () => (isUndone ? [B] : []));
  const { outcome, problems } = await site.json(VERIFY);
  expect([outcome, problems[0]]).toMatchObject(["undone", saying("Another run has undone")]);
});

test.for([
  ["edited", { "other.tf": vm("c") }],
  ["added", { "new.auto.tfvars": "" }],
])("nothing is written once a file on which the proof rests has been %s", async ([, files]) => {
  const site = await firstMoved({ files: { "main.tf": MAIN, "other.tf": "# empty\n" } });
  standInPlans(site, { 1: () => writeTree(site.cwd, files) });
  const { status, error } = await site.json([...VERIFY, A]);
  expect([status, error.message]).toEqual([1, `${Object.keys(files)}: was written since tfpx read the configuration`]);
  expect([site.files()["main.tf"], site.stored("a").node_name]).toEqual([MAIN, "alder"]);
});
