import fs from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { writeChange } from "../../src/changes/write.ts";
import { readTree, temporaryTree } from "../support/tree.ts";
import { atFile, fileProject, move, refusal } from "./fixtures.ts";

afterEach(() => vi.restoreAllMocks());

async function refusedIn(directory) {
  const before = readTree(directory);
  const message = await refusal(() => writeChange(move(directory), atFile(directory)));
  expect(readTree(directory)).toEqual(before);
  return message.replace(directory, "");
}

test.each([
  ["a dangling link", (path) => fs.symlinkSync("absent", path), "is a link that leads to no directory"],
  ["a link to itself", (path) => fs.symlinkSync(".tfpx", path), "is a link that leads to no directory"],
  ["a link to a file", (path) => fs.symlinkSync("main.tf", path), "is a link that leads to no directory"],
  ["a file", (path) => fs.writeFileSync(path, ""), "is not a directory"],
])("a .tfpx that is %s is refused", async (_name, make, cause) => {
  const directory = fileProject();
  make(join(directory, ".tfpx"));
  expect(await refusedIn(directory)).toContain(`/.tfpx: ${cause}`);
});

// Permissions do not stop root, and a mount needs root, so the system's answers are given.
test.each([
  ["EROFS", "because its file system is read-only"],
  ["EACCES", "(EACCES)"],
  ["ENOENT", "(ENOENT)"],
])("a root module in which .tfpx cannot be made is refused: %s", async (code, cause) => {
  const directory = fileProject();
  vi.spyOn(fs, "mkdirSync").mockImplementation(() => {
    throw Object.assign(new Error(code), { code });
  });
  expect(await refusedIn(directory)).toMatch(new RegExp(`^/\\.tfpx: cannot be written.*${cause}`));
});

test("a .tfpx that links to a directory holds the journal", async () => {
  const [directory, elsewhere] = [fileProject(), temporaryTree()];
  fs.symlinkSync(elsewhere, join(directory, ".tfpx"));
  await writeChange(move(directory), atFile(directory));
  expect(fs.readdirSync(elsewhere)).toContain("000001.json");
});
