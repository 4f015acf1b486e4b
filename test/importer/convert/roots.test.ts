import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { tfpx } from "../../support/run.ts";
import { readTree, temporaryTree, writeTree } from "../../support/tree.ts";
import { CONVERT, folderOf, rootFiles } from "./roots.ts";

const mapTexts = (files, change) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path, change(text)]));

async function converted(files) {
  const cwd = temporaryTree(files);
  const result = await tfpx([...CONVERT, "--config-only"], { cwd });
  expect(result.status, result.output).toBe(0);
  return cwd;
}

// `UPDATE=1` writes the `after` folders. test/providers-live/convert.test.ts runs the same roots with the real providers.
test.for(["flat", "counted", "module", "varied", "older"])(
  "the %s root is converted, and undo brings it back",
  async (name) => {
    const cwd = await converted(rootFiles(name));
    if (process.env.UPDATE) {
      rmSync(folderOf(name, "after"), { recursive: true, force: true });
      writeTree(folderOf(name, "after"), readTree(cwd));
    }
    expect(readTree(cwd)).toEqual(rootFiles(name, "after"));
    expect((await tfpx(CONVERT, { cwd })).stdout).toContain("Nothing to convert");
    expect((await tfpx(["undo"], { cwd })).status).toBe(0);
    expect(readTree(cwd)).toEqual(rootFiles(name));
  },
);

test("CRLF, a byte order mark and no final newline change nothing else", async () => {
  const asSaved = (text) => `\uFEFF${text.trimEnd().replaceAll("\n", "\r\n")}`;
  const cwd = await converted(mapTexts(rootFiles("counted"), asSaved));
  expect(readTree(cwd)).toEqual(mapTexts(rootFiles("counted", "after"), asSaved));
});
