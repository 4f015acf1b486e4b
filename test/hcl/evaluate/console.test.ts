import fc from "fast-check";
import { expect } from "vitest";
import { testWith } from "../../support/binaries.ts";
import { compareWithTofu } from "../console.ts";

/** A template whose holes are filled by arbitraries. Backslashes are left for HCL to read. */
function hcl({ raw }, ...holes) {
  return fc.tuple(...holes).map((fills) => String.raw({ raw }, ...fills));
}

const one = fc.constantFrom;
const OPEN = fc.constant("${");

/** Mostly well typed, so that most expressions have a value, but with conversions and some errors. */
const grammar = fc.letrec((tie) => {
  const [number, text, bool, list, object, any] = ["number", "text", "bool", "list", "object", "any"].map(tie);
  const choice = (leaf, ...nodes) => fc.oneof({ maxDepth: 3, depthIdentifier: "all" }, leaf, leaf, ...nodes);
  const primitive = fc.oneof(number, text, bool);
  // Terraform rejects branches whose parts clash, such as `[1]` and `[true]`; tfpx leaves that to `validate`.
  const member = fc.oneof(number, text);
  const key = one("a", "b", "c");
  const strip = one("", "", "~");
  const piece = fc.oneof(
    one("x", " ", "é ", "$${", "%%{", "$x", "%x", "# ", "// ", "{}"),
    hcl`${OPEN}${strip} ${primitive} ${strip}}`,
    hcl`%{ if ${bool} ${strip}} y %{${strip} else } n %{ endif }`,
    hcl`%{${strip} for i, v in ${list} } ${OPEN}i}=${OPEN}v} %{ endfor ${strip}}`,
  );
  const pieces = fc.array(piece, { maxLength: 3 }).map((all) => all.join(""));
  const line = hcl`${one("", "  ", "    ", "\t")}${pieces}`;
  return {
    number: choice(
      one("0", "1", "2", "3", "7", "10", "0.5", "2.25", "1e2", '"4"'),
      hcl`${number} ${one("+", "-", "*")} ${number}`,
      hcl`${number} ${one("+", "-", "*", "%")} ${number} ${one("+", "-", "*")} ${number}`,
      hcl`${number} / ${one("1", "2", "4")}`,
      hcl`-${number}`,
      hcl`(${number})`,
      hcl`(${bool} ? ${number} : ${number})`,
      hcl`length(${fc.oneof(list, object)})`,
      hcl`${one("floor", "ceil", "abs")}(${number})`,
      hcl`${one("min", "max")}(${number}, ${number})`,
    ),
    text: choice(
      one('""', '"a"', '"b"', '"Web 1"', '"\\n\\"\\\\"', '"\\u00e9"'),
      hcl`"${pieces}"`,
      hcl`(${bool} ? ${text} : ${primitive})`,
      hcl`${one("upper", "lower", "trimspace", "tostring")}(${primitive})`,
      hcl`join(${text}, ${list})`,
      hcl`format("%s-%v", ${text}, ${any})`,
      hcl`jsonencode(${any})`,
      hcl`coalesce(${one("null", '""')}, ${primitive}, "z")`,
      hcl`try(${object}.${key}, ${list}[${number}], "none")`,
      hcl`lookup(${object}, "${key}", ${text})`,
    ),
    bool: choice(
      one("true", "false", '"true"'),
      hcl`${number} ${one("<", "<=", ">", ">=", "==", "!=")} ${number}`,
      hcl`(${any}) ${one("==", "!=")} (${any})`,
      hcl`${bool} ${one("&&", "||")} ${bool} ${one("&&", "||", "==")} ${bool}`,
      hcl`!(${bool})`,
      hcl`contains(${list}, ${primitive})`,
      hcl`can(${object}.${key})`,
    ),
    list: choice(
      one("[]", "[1, 2]", '["b", "a", "b"]', '[1, "a"]'),
      hcl`[${text}, ${member},]`,
      hcl`[for v in ${fc.oneof(list, object)} : ${one("v", '"<${v}>"')} if ${fc.oneof(bool, one('v != "a"'))}]`,
      hcl`[for k, v in ${fc.oneof(list, object)} : k]`,
      hcl`${one("tolist", "toset", "sort", "distinct", "reverse", "compact")}(${list})`,
      hcl`${one("keys", "values")}(${object})`,
      hcl`flatten([${list}, ${list}])`,
      hcl`concat([${list}, ${list}]...)`,
      hcl`(${bool} ? ${list} : ${list})`,
      hcl`([{ a = ${text} }, { a = ${number} }]${one("[*].a", ".*.a")})`,
      hcl`(${fc.oneof(text, list, one("null"))})[*]`,
    ),
    object: choice(
      one("{}", '{ a = 1, b = "x" }', '{ "c" : 2 }'),
      hcl`{ ${key} = ${text}, (${text}) = ${member} }`,
      hcl`{ for i, v in ${list} : ${one("i", '"${v}${i}"')} => v }`,
      hcl`merge(${object}, ${object})`,
      hcl`tomap(${object})`,
      hcl`(${bool} ? ${object} : ${object})`,
    ),
    any: fc.oneof(number, text, bool, list, object, one("null")),
    whole: fc.oneof(
      { arbitrary: any, weight: 6 },
      hcl`${bool} ? ${text} : ${bool} ? ${number} : ${text}`,
      hcl`{ for v in ${list} : length("${OPEN}v}.") => v... }`,
      hcl`[{ a = ${list} }, { a = ${list} }]${one("[*].a[0]", ".*.a[0]", ".0.a", "[1].a[*]")}`,
      fc
        .tuple(one("<<", "<<-"), line, line, line)
        .map(([opener, ...lines]) => `${opener}EOT\n${lines.join("\n")}\n  EOT`),
    ),
  };
});

testWith("tofu")("the evaluator agrees with tofu console on generated expressions", () => {
  const sources = fc.sample(grammar.whole, { seed: Number(process.env.TFPX_SEED ?? 1), numRuns: 3000 });
  const { disagreements, unsupported, errors } = compareWithTofu(sources);
  expect(disagreements.sort((a, b) => a.length - b.length).slice(0, 30)).toEqual([]);
  expect(unsupported.length / sources.length).toBeLessThan(0.02);
  expect(errors.length / sources.length).toBeLessThan(0.3);
});
