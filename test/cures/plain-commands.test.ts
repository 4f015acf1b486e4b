import { expect, test } from "vitest";

const SOURCES = import.meta.glob(["../../src/**/*.ts", "!../../src/explain/pages/**"], {
  query: "?raw",
  import: "default",
  eager: true,
});

const COMMAND = String.raw`(tfpx|tofu|terraform|terragrunt|git|pveum|pvenode|pre-commit|qm|pct|\$\{[\w.]*(binary|program)[\w.]*\}) \S`;
/** A backtick that is text: escaped in a template, or within quotes. */
const IN_TEXT = new RegExp(String.raw`\\\x60${COMMAND}|^(?:[^"'\x60]|"[^"]*")*(?:"[^"]*|'[^']*)\x60${COMMAND}`);
/** Comments, the help, and comments that tfpx writes into files are no advice. */
const NO_ADVICE = /^\s*(\/\/|\/?\*)|describe:|summary:|FOOTER = |Flag\(|\.(usage|example|epilogue)\(|["`]# /;

const namesCommand = (line) => !NO_ADVICE.test(line) && IN_TEXT.test(line);

test.each([
  ['const advice = "Run `tfpx sync-nodes`.";', true],
  ["const advice = `Run \\`${binary.name} init\\` in ${root}.`;", true],
  ['const advice = cure`Run ${tfpx("sync-nodes")}.`;', false],
  ["const message = `tfpx does not know ${type}`;", false],
])("%s", (line, expected) => {
  expect(namesCommand(line)).toBe(expected);
});

test("advice names a command only as data", () => {
  const found = Object.entries(SOURCES).flatMap(([path, text]) =>
    text
      .split("\n")
      .flatMap((line, index) => (namesCommand(line) ? `${path.slice("../../".length)}:${index + 1}` : [])),
  );
  expect(found).toEqual([]);
});
