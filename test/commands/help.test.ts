import { expect, test } from "vitest";
import { COMMANDS } from "../../src/commands/index.ts";
import { nameOf } from "../../src/commands/shared/declared.ts";
import { ENTRIES } from "../../src/explain/pages.ts";
import { tfpx } from "../support/run.ts";

const run = (...argv) => tfpx(argv, { cwd: "/" });

test.each(["--help", "-h", "-help", "help"])(
  "%s lists every command under its situation, in 80 columns",
  async (word) => {
    const { status, stdout } = await run(word);
    expect(status).toBe(0);
    expect(stdout).toMatch(/\n\nEvery day:\n {2}status /);
    expect(stdout.match(/(?<=^ {2})\S+( \S+)?/gm)).toEqual(COMMANDS.map(nameOf));
    expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);
  },
);

test("licenses prints tfpx's own, and those of the parsers", async () => {
  const { stdout } = await run("licenses");
  expect(stdout).toMatch(/^# tfpx\n\nMIT License/);
  for (const name of ["hcl2-parser", "web-tree-sitter", "yargs"]) expect(stdout).toContain(`\n# ${name} `);
});

/** Other words for what docs/cli.md calls a guest, a root module, a change, a VMID, a storage and a flag. */
const SYNONYMS = /\b(virtual machines?|CTs?|projects?|(the|a) patch|VM IDs?|datastores?|switch(es)?|apart by)\b/gi;

test("the help and the pages of explain use the manual's words", async () => {
  const texts = [JSON.stringify(ENTRIES).replace(/`[^`]*`/g, "")];
  for (const entry of COMMANDS) texts.push((await run(...nameOf(entry).split(" "), "--help")).stdout);
  expect(texts.flatMap((text) => text.replace(/\s+/g, " ").match(SYNONYMS) ?? [])).toEqual([]);
});
