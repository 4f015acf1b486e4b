import { describe, expect, test } from "vitest";
import { loadConfiguration } from "../../src/hcl/configuration/configuration.ts";
import { takeSnapshot } from "../../src/hcl/configuration/snapshot.ts";
import { diskFiles } from "../../src/hcl/files.ts";
import { LimitError } from "../../src/support/errors.ts";
import { LAYOUTS } from "../bench/fleet.ts";
import { estate } from "../support/estate.ts";
import { tfpx } from "../support/run.ts";
import { BPG_VM } from "../support/states.ts";
import { temporaryTree } from "../support/tree.ts";
import { RUNAWAYS } from "./runaway.ts";

/** A low limit keeps these tests quick. `npm run bench -- limits` runs the same inputs up to the usual one. */
const LOW = { TFPX_MAX_STEPS: "150000" };

function load(files, env = {}) {
  const deployment = { directory: temporaryTree(files), workspace: "default", variables: [], env, dialect: "tofu" };
  return loadConfiguration(diskFiles(), deployment);
}

test.each(Object.entries(RUNAWAYS))("%s is refused with the limit and the place", async (_name, [files, place]) => {
  const { status, output } = await tfpx(["check", "--offline"], { cwd: temporaryTree(files()), env: LOW });
  expect(output).toMatch(/the limit of (150,000 steps|4 MiB|the call stack)/);
  expect(output).toMatch(place);
  expect(status).toBe(1);
});

test("the usual limit holds when nothing sets one", () => {
  const files = { "main.tf": 'resource "a_b" "c" {\n  count = 1000000000\n}\n' };
  expect(() => load(files)).toThrow(/main\.tf:2: .* limit of 4,000,000 steps/);
});

test.each(["many", "0", "1e9"])("TFPX_MAX_STEPS=%s is refused", (value) => {
  expect(() => load({ "main.tf": "" }, { TFPX_MAX_STEPS: value })).toThrow("TFPX_MAX_STEPS is not a whole number");
});

test("what met the limit once meets it again, and is not taken for a cycle or for fewer arguments", () => {
  const loop = "[for a in range(1000) : [for b in range(1000) : a]]";
  const main = `locals {\n  a = ${loop}\n}\nresource "a_b" "c" {\n  x = 1\n  y = try(local.a, 0)\n}\n`;
  const { root, instances } = load({ "main.tf": main }, LOW);
  for (let round = 0; round < 2; round++) {
    expect(() => instances.get("a_b.c").arguments()).toThrow(LimitError);
    expect(() => root.named("local.a")).toThrow(/main\.tf:2: /);
  }
});

test.each(Object.keys(LAYOUTS))("10,000 guests in the layout %s would use under half of the budget", (layout) => {
  const configuration = load(LAYOUTS[layout](200).files);
  takeSnapshot(configuration);
  const { spent, limit } = configuration.root.evaluation.budget;
  expect(spent * 50).toBeLessThan(limit / 2);
});

test.each([
  ["much that is not HCL", 'a = ( [ " } ${ '.repeat(20_000)],
  ["many valid blocks", `a = = 1\n${"locals {}\n".repeat(20_000)}`],
])("the first error's line is named although %s follows it", (_name, rest) => {
  const { root } = load({ "a.tf": `${"locals {}\n".repeat(6000)}${rest}`, "b.tf": "locals {\n  b = 1\n}\n" });
  expect(root.definition.unreadable.map(({ error }) => error.location.line)).toEqual([6001]);
  expect(root.named("local.b").value).toBe(1);
});

describe("another root module that is past a limit may still be harmed, so nothing is written", () => {
  const call = (more = "") => `module "vm" {\n  source = "../vm"\n}\n${more}`;
  const shared = { "vm/main.tf": `resource "${BPG_VM}" "web" {\n  node_name = "alder"\n}\n`, "prod/main.tf": call() };
  const address = `module.vm.${BPG_VM}.web`;

  test.each([
    ["steps", { "lab/main.tf": call('resource "a_b" "c" {\n  count = 1000000000\n}\n') }, /lab\/main\.tf:5: .*limit/],
    ["size", { "lab/main.tf": call("#".repeat(5 * 2 ** 20)) }, /lab\/main\.tf: larger than the limit of 4 MiB/],
  ])("%s", async (_name, files, message) => {
    const site = await estate({ files: { ...shared, ...files }, directory: "prod", guests: { [address]: "alder" } });
    site.move({ [address]: "birch" });
    const before = site.files();
    const { status, output } = await site.run(["sync-nodes"]);
    expect(output).toMatch(message);
    expect(status).not.toBe(0);
    expect(site.files()).toEqual(before);
  });
});
