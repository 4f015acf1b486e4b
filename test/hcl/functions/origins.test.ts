import { expect, test } from "vitest";
import { same } from "../../../src/hcl/evaluate/fingerprint.ts";
import { emptyScope, withNames } from "../../../src/hcl/evaluate/scope.ts";
import { diskFiles } from "../../../src/hcl/files.ts";
import { placesOn } from "../../../src/hcl/origins.ts";
import { textOf } from "../../../src/hcl/source.ts";
import { unknown } from "../../../src/hcl/values.ts";
import { temporaryTree } from "../../support/tree.ts";
import { evaluateText } from "../console.ts";

const LATER = new Map([["later", unknown("deferred", "known after apply")]]);

function run(source, files = {}) {
  return evaluateText(source, withNames(emptyScope(diskFiles(), temporaryTree(files)), LATER));
}

test.for([
  'merge({ a = "alder" }, { b = later }).a',
  'merge(later, { a = "alder" }).a',
  'one(slice(concat(["alder"], [later]), 0, 1))',
  'one(flatten([[{ a = "alder", b = later }]])).a',
  'lookup(zipmap(["a", "b"], ["alder", later]), "a", later)',
  'one(values(tomap({ a = "alder" })))',
  'one(toset(sort(distinct(compact(["alder", ""])))))',
  'nonsensitive(lower(trimspace(tostring("alder"))))',
  'coalesce("alder", later)',
  'try({ a = "alder", b = later }, {}).a',
])("%s leads back to its literal", (source) => {
  const value = run(source);
  expect([value.value, textOf(placesOn(value.trail).at(-1))]).toEqual(["alder", '"alder"']);
});

test.for(['element(["alder"], 0)', 'lower("ALDER")'])("%s does not lead to its literal", (source) => {
  expect(placesOn(run(source).trail).map(textOf)).toEqual([source]);
});

test.for([
  ['lookup({ x = 1 }, "host", "alder")', ["host in { x = 1 }"]],
  ['try(lower({ x = 1 }.host), "alder")', ["host in { x = 1 }"]],
  ['coalesce(null, "", "alder")', ["null", '""']],
  ['merge({ host = "alder" }, { x = 1 }, { y = 1 }).host', ["host in { y = 1 }", "host in { x = 1 }"]],
])("%s says what would override its fallback", ([source, expected]) => {
  const describe = (way) => (way.kind === "unset-key" ? `${way.key} in ${textOf(way.container)}` : textOf(way));
  expect(run(source).bypassed.map(describe)).toEqual(expect.arrayContaining(expected));
});

test.for([
  ['try(later.host, "alder")', "deferred"],
  ["can(later.host)", "deferred"],
  ['coalesce(later, "alder")', "deferred"],
  ['merge({ a = "alder" }, later).a', "deferred"],
  ['flatten([later, "alder"])', "deferred"],
  ['contains([later], "alder")', "deferred"],
  ['length(toset([later, "alder"]))', "deferred"],
  ['file("absent")', "missing"],
  ['try([for text in [file("absent")] : text][0], "alder")', "missing"],
  ["timestamp()", "unsupported"],
  ['try(regex("(a+)+$", "aaa"), "alder")', "unsupported"],
  ['regex("\\\\pL", "a")', "unsupported"],
  ['format("%.0f", 2.5)', "unsupported"],
  ['indent(1e12, "a")', "unsupported"],
])("%s is %s, not guessed", ([source, cause]) => {
  expect(run(source).cause).toBe(cause);
});

test("unknown results differ exactly when their function or arguments do", () => {
  expect(same(run('yamlencode({ a = "x" })'), run('yamlencode({ a = "x" })'))).toBe(true);
  expect(same(run('yamlencode({ a = "x" })'), run('yamlencode({ a = "y" })'))).toBe(false);
  expect(same(run('format("%s%s", later, "x")'), run('format("%s%s", later, "y")'))).toBe(false);
  expect(same(run("lower(later)"), run("upper(later)"))).toBe(false);
});

test("a decoded file gives its values places in that file", () => {
  const value = run('yamldecode(file("guests.yaml")).wiki.host', { "guests.yaml": "wiki: { host: alder }\n" });
  expect(placesOn(value.trail).at(-1)).toMatchObject({ kind: "datum", path: ["wiki", "host"], start: 14, end: 19 });
});
