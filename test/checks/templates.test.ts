import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { tfpx } from "../support/run.ts";
import { readTree, temporaryTree } from "../support/tree.ts";

const CONFIG = ".pre-commit-config.yaml";
const MANIFEST = parse(readFileSync(new URL("../../.pre-commit-hooks.yaml", import.meta.url), "utf8"));

describe("init pre-commit", () => {
  const SOURCE = ["--repo", "https://example.invalid/a.git", "--rev", "1.0"];
  const ENTRY = '- repo: https://example.invalid/a.git\n  rev: "1.0"\n  hooks:\n    - id: tfpx-check\n';
  const INDENTED = ENTRY.replace(/^(?=.)/gm, "  ");
  const FLOW = '{"repo":"https://example.invalid/a.git","rev":"1.0","hooks":[{"id":"tfpx-check"}]}';
  const OTHER = "-   repo: 'x'   # why\n    hooks: [{id: y}]\n";
  const crlf = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

  test.each([
    [
      "keys and comments after the list",
      `repos:\n${OTHER}\n# ci\nci: {}\n`,
      `repos:\n${OTHER}${ENTRY}\n# ci\nci: {}\n`,
    ],
    [
      "an indented list",
      "---\nrepos:\n  - repo: x\n    hooks:\n      - id: y\n",
      `---\nrepos:\n  - repo: x\n    hooks:\n      - id: y\n${INDENTED}`,
    ],
    ["a BOM and CRLF", crlf(`repos:\n${OTHER}`), crlf(`repos:\n${OTHER}${ENTRY}`)],
    ["no final newline", `repos:\n${OTHER.trimEnd()}`, `repos:\n${OTHER}${ENTRY}`],
    ["a block of text last", "repos:\n- repo: x\n  note: |\n    a\n", `repos:\n- repo: x\n  note: |\n    a\n${ENTRY}`],
    ["an empty list", "repos: [] # none\n", `repos: [${FLOW}] # none\n`],
    ["a list in brackets", "repos: [{repo: x}]\n", `repos: [{repo: x}, ${FLOW}]\n`],
    ["no list", "repos: # none\nfail_fast: true\n", `repos: # none\n${INDENTED}fail_fast: true\n`],
    ["only a comment", "# tfpx-check\n", `# tfpx-check\nrepos:\n${INDENTED}`],
  ])("%s", async (_name, before, after) => {
    const cwd = temporaryTree({ [CONFIG]: before });
    for (const outcome of ["added", "unchanged"]) {
      const { status, stdout } = await tfpx(["init", "pre-commit", "--json", ...SOURCE], { cwd });
      expect([status, JSON.parse(stdout).files, readTree(cwd)[CONFIG]]).toEqual([
        0,
        [{ path: CONFIG, outcome }],
        after,
      ]);
    }
  });

  test.each([
    "repos:\n- a\n b: [\n",
    "repos: 3\n",
    "# a\rrepos: []\r",
    "- a\n",
    "a: &a []\nrepos: *a\n",
    "repos: *a\n",
    "a: 1\n---\nb: 2\n",
  ])("refuses %j", async (text) => {
    const cwd = temporaryTree({ [CONFIG]: text });
    const { status, stderr } = await tfpx(["init", "pre-commit"], { cwd });
    expect([status, stderr, readTree(cwd)]).toEqual([1, expect.stringContaining(CONFIG), { [CONFIG]: text }]);
  });

  test("without a URL it writes the manifest's hook for the tfpx on PATH, at the top of the repository", async () => {
    const top = temporaryTree({ ".git/HEAD": "", "infra/main.tf": "" });
    await tfpx(["init", "pre-commit"], { cwd: join(top, "infra") });
    const { description: _, ...hook } = MANIFEST[0];
    expect(parse(readTree(top)[CONFIG])).toEqual({
      repos: [{ repo: "local", hooks: [{ ...hook, language: "system" }] }],
    });
  });
});

test.each(MANIFEST)("$id matches what configures guests", ({ files, exclude }) => {
  const matched = [
    "a.tf",
    "a/b.tofu",
    "a.tf.json",
    "x.auto.tfvars",
    "x.tfvars.json",
    "live/terragrunt.hcl",
    "root.hcl",
    ".terraform.lock.hcl",
  ];
  const others = ["a.md", "a.tfstate", ".terraform/modules/a/a.tf", "a/.terragrunt-cache/x/a.tf", "debian.pkr.hcl"];
  expect([...matched, ...others].filter((path) => RegExp(files).test(path) && !RegExp(exclude).test(path))).toEqual(
    matched,
  );
});
