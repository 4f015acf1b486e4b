import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { onTestFinished } from "vitest";

export function writeTree(directory, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content);
  }
}

/** Every file below a directory as `{path: text}`, apart from what tools keep for themselves. */
export function readTree(directory) {
  const paths = readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(directory, join(entry.parentPath, entry.name)))
    .filter((path) => !/(^|\/)\.(git|tfpx|terraform|terragrunt-cache)\//.test(path));
  return Object.fromEntries(paths.sort().map((path) => [path, readFileSync(join(directory, path), "utf8")]));
}

/** A directory holding `files`, removed when the test ends. */
export function temporaryTree(files = {}) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "tfpx-test-")));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  writeTree(directory, files);
  return directory;
}
