import { expect, test } from "vitest";
import { evaluate } from "../../../src/hcl/evaluate/evaluate.ts";
import { emptyScope } from "../../../src/hcl/evaluate/scope.ts";
import { diskFiles } from "../../../src/hcl/files.ts";
import { parseFile } from "../../../src/hcl/syntax/parse.ts";
import { toPlain } from "../../../src/hcl/values.ts";

const parse = (text, path = "/x.tfvars") => parseFile({ path, text });

test.each([
  ["a chain of conditionals", "true ? 1 : false ? 2 : 3", 1],
  ["an exponent without a fraction", "1e3", 1000],
  ["white space around interpolations", '" a ${1} # b "', " a 1 # b "],
  ["a computed key after a name", '{ for k in ["v"] : k => {\n  a = k # note\n  (k) = 2\n} }', { v: { a: "v", v: 2 } }],
  ["a computed key straight after a name", '[for k in ["v"] : {\n  a = k\n  (k) = 2\n}]', [{ a: "v", v: 2 }]],
  ["computed keys after a brace and a comma", '{ # note\n  ("a") = 1, // note\n  ("b") = 2\n}', { a: 1, b: 2 }],
  ["an indented heredoc", "<<-E\n    a\n\n      ${1}\n    E", "a\n\n  1\n"],
  ["escapes", '"\\u00e9\\t$${x} %%{y}"', "é\t${x} %{y}"],
])("reads %s, which the grammar alone does not", (_, text, expected) => {
  const { value } = parse(`v = ${text}\n`).attributes.get("v");
  expect(toPlain(evaluate(value, emptyScope(diskFiles(), "/")))).toEqual(expected);
});

test.each([
  ["a = 1\nb = {\n  c =\n}\n", "x.tfvars:3: this is not valid HCL"],
  ['a = 1\nb = "open\nc = 2\nd = "x"\n', "x.tfvars:2: this is not valid HCL"],
  ["a = 1 b = 2\n", "x.tfvars:1: an argument or a block must start on its own line"],
  ["a = 1\r\nb = 2\rc = 3\r", "x.tfvars:2: a lone CR does not end a line"],
  ["a = {\r  b = 1\r  c = 2\r}\r", "x.tfvars:1: a lone CR does not end a line"],
  ["a = 1 b = 2\r\n", "x.tfvars:1: an argument or a block must start on its own line"],
  ["a = { b = 1 c = 2 }\n", "x.tfvars:1: a comma or a new line is missing"],
  ["a = 1\na = 2\n", "x.tfvars:2: a is set twice"],
  ['a = "C:\\dir"\n', "x.tfvars:1: this is not valid HCL"],
  ['{ "a": 1 }\n', "x.tfvars:1: this is JSON"],
  [`a = ${"[".repeat(50_000)}${"]".repeat(50_000)}\n`, "x.tfvars:1: nested too deeply"],
])("refuses bad input with its line (%#)", (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test.each([
  ['{\n  "a": 1,\n}', "x.tfvars.json:3: this is not a valid JSON object"],
  [`{"a": ${"[".repeat(50_000)}${"]".repeat(50_000)}}`, "nested too deeply"],
])("refuses bad JSON (%#)", (text, message) => {
  expect(() => parse(text, "/x.tfvars.json")).toThrow(message);
});
