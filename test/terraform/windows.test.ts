// What differs on Windows, as far as another system can show it.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { runChild } from "../../src/terraform/child.ts";
import { chooseBinary } from "../../src/terraform/choose-binary.ts";
import { temporaryTree } from "../support/tree.ts";

afterEach(() => vi.restoreAllMocks());

const { raw } = String;
const chosen = (binary, platform, cwd = "C:\\infra") =>
  chooseBinary({ directory: "/", env: {}, binary, cwd }, platform);

test.each([
  [raw`C:\tools\tofu.exe`, [raw`C:\tools\tofu.exe`]],
  [raw`"C:\Program Files\OpenTofu\tofu.exe"`, [raw`C:\Program Files\OpenTofu\tofu.exe`]],
  [raw`'C:\Program Files\OpenTofu\tofu.exe'`, [raw`C:\Program Files\OpenTofu\tofu.exe`]],
  [raw`\\server\share\tofu.exe`, [raw`\\server\share\tofu.exe`]],
  [raw`..\bin\tofu.exe`, [raw`C:\bin\tofu.exe`]],
  [raw`bin\tofu.exe`, [raw`C:\infra\bin\tofu.exe`]],
  [raw`terragrunt --tf-path C:\tools\tofu.exe`, ["terragrunt", "--tf-path", raw`C:\tools\tofu.exe`]],
])("on Windows, --binary %s keeps its backslashes", (binary, command) => {
  expect(chosen(binary, "win32")).toEqual(command);
  expect(chooseBinary({ directory: "/", env: { TFPX_BINARY: binary }, cwd: "C:\\infra" }, "win32")).toEqual(command);
});

test("elsewhere a backslash still quotes, except in what can only be a Windows path", () => {
  expect(chosen(raw`/opt/my\ tools/tofu -a`, "linux", "/")).toEqual(["/opt/my tools/tofu", "-a"]);
  expect(chosen(raw`C:\tools\tofu.exe`, "linux", "/")).toEqual([raw`C:\tools\tofu.exe`]);
});

test("the path of a file is one word, although the shell has taken its quotes", () => {
  const path = join(temporaryTree({ "Program Files/tofu": "" }), "Program Files/tofu");
  expect(chosen(path, "linux", "/")).toEqual([path]);
});

test("on Windows, a child's output file is closed before its directory is removed", async () => {
  const [open, close, remove] = ["openSync", "closeSync", "rmSync"].map((name) => vi.spyOn(fs, name));
  const options = { cwd: temporaryTree(), env: {}, platform: "win32" };
  expect((await runChild(process.execPath, ["-e", 'console.error("why")'], options)).stderr).toBe("why\n");
  const opened = open.mock.calls.flatMap(([path], at) => (/stderr$/.test(path) ? open.mock.results[at].value : []));
  const directory = dirname(open.mock.calls.find(([path]) => /stderr$/.test(path))[0]);
  expect(remove.mock.calls.map(([path]) => path)).toEqual([directory]);
  const closedBefore = close.mock.calls.filter(
    (_, at) => close.mock.invocationCallOrder[at] < remove.mock.invocationCallOrder[0],
  );
  expect(closedBefore.flat()).toEqual(expect.arrayContaining(opened));
  expect(fs.existsSync(directory)).toBe(false);
});
