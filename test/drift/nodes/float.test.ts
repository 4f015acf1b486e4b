import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { A, B, block, CT, codes, FLOATS, nodeEstate } from "../../push/support.ts";
import { estate } from "../../support/estate.ts";

const FLOAT = ["sync-nodes", "--float"];
const MARK = "# tfpx:float: the cluster places this guest, and the written node is its home";
const lifecycle = (...lines) => `  lifecycle {\n${lines.map((line) => `    ${line}\n`).join("")}  }\n`;

test.for([
  ["no lifecycle", "", `\n${lifecycle(MARK, "ignore_changes = [node_name]")}`],
  [
    "no list",
    lifecycle("prevent_destroy = true"),
    lifecycle("prevent_destroy = true", MARK, "ignore_changes = [node_name]"),
  ],
  ["a list", lifecycle("ignore_changes = [tags]"), lifecycle(MARK, "ignore_changes = [tags, node_name]")],
  [
    "one line",
    "  lifecycle { ignore_changes = [] }\n",
    "  lifecycle { ignore_changes = [node_name] /* tfpx:float */ }\n",
  ],
  ["the node ignored by hand", FLOATS, lifecycle(MARK, "ignore_changes = [node_name]")],
])("a container with %s floats, passes check, and moves without an edit", async ([, before, after]) => {
  const site = await nodeEstate(block(CT, "alder", before), { [CT]: "alder" });
  expect(await site.json(FLOAT)).toMatchObject({ status: 0, fixes: [{ edit: "float", state: false }] });
  expect(site.files()["main.tf"]).toBe(block(CT, "alder", after));
  expect(await site.json(FLOAT)).toMatchObject({ status: 0, outcome: "nothing" });
  expect(await site.run(["check"])).toMatchObject({ status: 0 });
  site.cluster.failOver("alder", { to: "birch" });
  expect(await site.json(["status"])).toMatchObject({ status: 2, guests: [{ home: "alder", away: true }] });
  expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0, files: [] });
  expect(site.stored("ct").node_name).toBe("birch");
});

test("a guest that is away keeps its written node as its home, and undo takes all back", async () => {
  const site = await nodeEstate(block(CT, "alder"), { [CT]: "alder" });
  site.cluster.failOver("alder", { to: "birch" });
  expect(await site.json(FLOAT)).toMatchObject({ status: 0, fixes: [{ edit: "float", to: "birch", state: true }] });
  const { status, stdout } = await site.run(["status"]);
  expect([status, stdout]).toEqual([0, expect.stringMatching(/alder \(floating\).*is on birch; its home is alder/s)]);
  await site.run(["undo"]);
  expect([site.files()["main.tf"], site.stored("ct").node_name]).toEqual([block(CT, "alder"), "alder"]);
});

test("status passes a floating VM whose plan follows it by itself", async () => {
  const site = await nodeEstate(block(A, "alder") + block(B, "alder"), { [A]: "alder", [B]: "alder" });
  await site.run([...FLOAT, A]);
  site.cluster.move(100, "birch");
  const guests = [{ away: true, plan: "nothing" }, { ignored: false }];
  expect(await site.json(["status"])).toMatchObject({ status: 0, guests });
});

test("inside a module, it names all that float with the guest", async () => {
  const call = (name) => `module "${name}" {\n  source = "../vm"\n}\n`;
  const files = { "prod/main.tf": call("x") + call("y"), "lab/main.tf": call("z"), "vm/main.tf": block(A, "alder") };
  const site = await estate({
    files,
    directory: "prod",
    guests: { [`module.x.${A}`]: "alder", [`module.y.${A}`]: "alder" },
  });
  const { warnings, files: edited } = await site.json([...FLOAT, "module.x"]);
  expect([edited, warnings]).toMatchObject([
    ["../vm/main.tf"],
    [{ code: "floats-too", message: expect.stringMatching(/module\.y\..*module\.z\..* in .*lab/) }],
  ]);
});

test("a saved change that floats one instance of two is proved again", async () => {
  const site = await nodeEstate(block(A, "alder", "  count     = 2\n"), { [`${A}[0]`]: "alder", [`${A}[1]`]: "alder" });
  await site.run([...FLOAT, `${A}[0]`, "--out", "saved.json"]);
  expect(await site.json(["apply-patch", "saved.json"])).toMatchObject({ status: 0, files: ["main.tf"] });
});

test("an override file's list is the one that is extended", async () => {
  const override = `resource "${A.replace(".", '" "')}" {\n${lifecycle("ignore_changes = [tags]")}}\n`;
  const site = await estate({
    files: { "main.tf": block(A, "alder"), "override.tf": override },
    guests: { [A]: "alder" },
  });
  expect(await site.json(FLOAT)).toMatchObject({ status: 0, files: ["override.tf"] });
});

const [TYPE] = A.split(".");
const READER = `resource "terraform_data" "t" {\n  triggers_replace = ${A}.node_name\n}\n`;

test.for([
  [
    "JSON syntax",
    { "main.tf.json": JSON.stringify({ resource: { [TYPE]: { a: { node_name: "alder" } } } }) },
    "no-safe-edit",
  ],
  ["generated text", { "main.tf": `# Generated; do not edit\n${block(A, "alder")}` }, "no-safe-edit"],
  ["a reader of the node", { "main.tf": block(A, "alder") + READER }, "side-effects"],
])("it declines %s, and does not follow the move instead", async ([, files, code]) => {
  const site = await estate({ files, guests: { [A]: "alder" } });
  site.cluster.move(100, "birch");
  expect([codes(await site.json(FLOAT)), site.files(), site.stored("a").node_name]).toEqual([[code], files, "alder"]);
});

test("a container in JSON syntax passes check once the advice of --float is followed", async () => {
  const json = (more) => JSON.stringify({ resource: { [CT.split(".")[0]]: { ct: { node_name: "alder", ...more } } } });
  const site = await estate({ files: { "main.tf.json": json() }, guests: { [CT]: "alder" } });
  const [, property] = /the property `(.*?)`/.exec((await site.run(FLOAT)).output);
  const lifecycle = { ...JSON.parse(`{${property}}`), ignore_changes: ["node_name"] };
  writeFileSync(join(site.top, "main.tf.json"), json({ lifecycle }));
  expect([await site.json(["check"]), await site.json(FLOAT)]).toMatchObject([{ status: 0 }, { status: 0 }]);
});
