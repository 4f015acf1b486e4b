// A scenario is a folder: before/ is a repository, after/ holds the files that `sync-nodes` changes or adds, and
// report.txt is what it prints. UPDATE=1 rewrites the last two.

import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { isStrictlyValid } from "../src/hcl/edit/strict.ts";
import { testWith } from "./support/binaries.ts";
import { estate } from "./support/estate.ts";
import { readTree, writeTree } from "./support/tree.ts";

const SCENARIOS = fileURLToPath(new URL("scenarios", import.meta.url));

function load(name, save = (text) => text) {
  const folder = join(SCENARIOS, name);
  const treeAt = (part) => {
    const files = existsSync(join(folder, part)) ? readTree(join(folder, part)) : {};
    return Object.fromEntries(Object.entries(files).map(([path, text]) => [path, save(text, path)]));
  };
  const { flags = [], status = 0, ...scenario } = JSON.parse(readFileSync(join(folder, "scenario.json"), "utf8"));
  return { ...scenario, folder, flags, status, files: treeAt("before"), after: treeAt("after") };
}

async function moved(scenario) {
  const site = await estate(scenario);
  site.move(scenario.moves);
  return site;
}

function update({ folder, files }, now, report) {
  rmSync(join(folder, "after"), { recursive: true, force: true });
  writeTree(
    join(folder, "after"),
    Object.fromEntries(Object.entries(now).filter(([path, text]) => files[path] !== text)),
  );
  writeFileSync(join(folder, "report.txt"), report);
}

describe.each(readdirSync(SCENARIOS))("%s", (name) => {
  test("gives the expected files and report, settles, and can be undone", async () => {
    const site = await moved(load(name));
    const { flags, status, files } = load(name);
    const state = JSON.parse(site.stateText());
    const result = await site.run(["sync-nodes", ...flags]);
    if (process.env.UPDATE) update(load(name), site.files(), result.output);
    const { after, folder } = load(name);
    expect(result.output).toBe(readFileSync(join(folder, "report.txt"), "utf8"));
    expect(result.output).not.toContain("s3cr3t");
    expect(result.status).toBe(status);
    expect(site.files()).toEqual({ ...files, ...after });

    expect(await site.json(["sync-nodes", ...flags])).toMatchObject({ status, outcome: "nothing" });
    const variables = flags.filter((flag) => flag.startsWith("-var"));
    expect((await site.run(["status", ...variables])).status).toBe(status);

    await site.run(["undo"]);
    expect(site.files()).toEqual(files);
    expect(JSON.parse(site.stateText()).resources).toEqual(state.resources);
  });

  test("gives the same with CRLF line endings, and a byte order mark in HCL", async () => {
    const asOnWindows = (text, path) =>
      (/\.(tf|tfvars)$/.test(path) && !path.includes("tfpx_pins") ? "\ufeff" : "") + text.replace(/\r?\n/g, "\r\n");
    const scenario = load(name, asOnWindows);
    const site = await moved(scenario);
    expect((await site.run(["sync-nodes", ...scenario.flags])).status).toBe(scenario.status);
    expect(site.files()).toEqual({ ...scenario.files, ...scenario.after });
  });
});

testWith("tofu")("every scenario passes `fmt`, before and after", async () => {
  const { stdout } = await execa("tofu", ["fmt", "-check", "-diff", "-recursive"], {
    cwd: SCENARIOS,
    reject: false,
    all: true,
  });
  expect(stdout).toBe("");
});

test("all the HCL that the scenarios end on passes the strict parser", () => {
  const written = Object.entries(readTree(SCENARIOS)).filter(([path]) => /\/after\/.*\.(tf|tfvars|hcl)$/.test(path));
  expect(written.length).toBeGreaterThan(50);
  expect(written.filter(([, text]) => !isStrictlyValid(text)).map(([path]) => path)).toEqual([]);
});
