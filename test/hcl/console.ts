import { execFileSync } from "node:child_process";
import { evaluate } from "../../src/hcl/evaluate/evaluate.ts";
import { emptyScope } from "../../src/hcl/evaluate/scope.ts";
import { diskFiles } from "../../src/hcl/files.ts";
import { parseExpression } from "../../src/hcl/syntax/native.ts";
import { findUnknown, toPlain } from "../../src/hcl/values.ts";
import { temporaryTree, writeTree } from "../support/tree.ts";

export function evaluateText(source, scope = emptyScope(diskFiles(), "/")) {
  return evaluate(parseExpression(source, "test.tf"), scope);
}

/** `{value}`, "error" or "unsupported". */
function ourAnswer(source, scope) {
  const value = evaluateText(source, { ...scope, isTrial: true });
  const cause = findUnknown(value)?.cause;
  if (cause) return cause === "unsupported" ? cause : "error";
  return JSON.parse(JSON.stringify({ value: toPlain(value) }));
}

/** One run of `tofu console` answers them all, with `try` catching each one's error. */
function tofuAnswers(sources, directory) {
  const items = sources.map((source) => `try(jsonencode({\nvalue = ${source}\n}), "\\"error\\""),\n`);
  writeTree(directory, { "main.tf": `locals {\nanswers = [\n${items.join("")}]\n}\n` });
  const input = "base64encode(jsonencode(local.answers))\n";
  const output = execFileSync("tofu", ["console", "-no-color"], { cwd: directory, input, maxBuffer: 2 ** 28 });
  const encoded = JSON.parse(output.toString().trim().split("\n").at(-1));
  return JSON.parse(Buffer.from(encoded, "base64").toString()).map((answer) => JSON.parse(answer));
}

/** Evaluates expressions with tfpx and with OpenTofu, in a directory that holds `files`. */
export function compareWithTofu(sources, files = {}) {
  const directory = temporaryTree(files);
  const theirs = tofuAnswers(sources, directory);
  const scope = emptyScope(diskFiles(), directory);
  const all = sources.map((source, index) => ({ source, ours: ourAnswer(source, scope), theirs: theirs[index] }));
  const answered = all.filter(({ ours }) => ours !== "unsupported");
  return {
    disagreements: answered
      .filter(({ ours, theirs }) => JSON.stringify(ours) !== JSON.stringify(theirs))
      .map(({ source, ours, theirs }) => `${source} is ${JSON.stringify(theirs)}, not ${JSON.stringify(ours)}`),
    unsupported: all.filter(({ ours }) => ours === "unsupported").map(({ source }) => source),
    errors: all.filter(({ theirs }) => theirs === "error").map(({ source }) => source),
  };
}
