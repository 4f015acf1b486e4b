import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeCsv } from "../../../src/hcl/data/csv.ts";
import { appendToDatum, insertIntoDatum, replaceDatum } from "../../../src/hcl/data/edit.ts";
import { decodeJson } from "../../../src/hcl/data/json.ts";
import { insertIntoJson, removeFromJson } from "../../../src/hcl/data/json-edit.ts";
import { decodeYaml } from "../../../src/hcl/data/yaml.ts";
import { placesOn } from "../../../src/hcl/origins.ts";
import { textOf } from "../../../src/hcl/source.ts";
import { childrenOf, string, toPlain } from "../../../src/hcl/values.ts";
import { lineOf } from "../../../src/support/location.ts";

const DECODERS = { yaml: decodeYaml, json: decodeJson, csv: decodeCsv };

function read(format, text, path = []) {
  const top = DECODERS[format]({ ...string(text), file: { path: `data.${format}`, text } });
  return path.reduce((value, key) => value.entries?.get(key) ?? value.items[key], top);
}

function applied(text, edits) {
  return edits?.reduceRight((result, edit) => result.slice(0, edit.start) + edit.text + result.slice(edit.end), text);
}

const replace = (datum) => replaceDatum(datum, "birch");
const insert = (datum) => insertIntoDatum(datum, "host", "birch");
const append = (value) => (datum) => appendToDatum(datum, value);

test.for([
  ["yaml", "a: &h alder # why\n", ["a"], replace, "a: &h birch # why\n"],
  ["yaml", "a: ['alder']", ["a", 0], replace, "a: ['birch']"],
  ["yaml", "a: &h alder\nb: *h\n", ["b"], replace, "a: &h alder\nb: birch\n"],
  ["yaml", "a:\nb: 1\n", ["a"], replace, "a: birch\nb: 1\n"],
  ["yaml", "a: # unset\n", ["a"], replace, "a: birch # unset\n"],
  ["yaml", "a: |\n  alder\n", ["a"], replace, undefined],
  [
    "yaml",
    "- a: 1 # one\r\n\r\n# next\r\n- a: 2",
    [0],
    insert,
    "- a: 1 # one\r\n  host: birch\r\n\r\n# next\r\n- a: 2",
  ],
  ["yaml", 'a:\n    b: "x"', ["a"], insert, 'a:\n    b: "x"\n    host: "birch"'],
  ["yaml", "a: { b: 1 }", ["a"], insert, "a: { b: 1, host: birch }"],
  ["yaml", "a: {\n  b: 1,\n}", ["a"], insert, "a: {\n  b: 1,\n  host: birch,\n}"],
  ["yaml", "a: &a {}\nb: *a", ["b"], insert, undefined],
  ["yaml", "host: alder", [], insert, undefined],
  ["yaml", "a:\n- b: 1\nc: 2\n", ["a"], append({ b: 2, d: [3] }), "a:\n- b: 1\n- b: 2\n  d:\n    - 3\nc: 2\n"],
  ["yaml", "- { b: 1 }\n", [], append({ b: "no" }), '- { b: 1 }\n- { b: "no" }\n'],
  ["json", '{\r\n\t"a": 1\r\n}', [], insert, '{\r\n\t"a": 1,\r\n\t"host": "birch"\r\n}'],
  ["json", '{"a":1}', [], insert, '{"a":1,"host":"birch"}'],
  ["json", "[1, 2]", [], append({ a: [3, 4] }), '[1, 2, {"a": [3, 4]}]'],
  ["csv", 'a,b\r\n"x\r\ny","alder"\r\n', [0, "b"], replace, 'a,b\r\n"x\r\ny","birch"\r\n'],
  ["csv", "a,b\n\n日本,\n", [0, "b"], replace, "a,b\n\n日本,birch\n"],
  ["csv", "a,b\n1,2\n", [0], insert, undefined],
  ["csv", "a,b\n1,2\n", [], append({ b: "x,y", a: 3 }), 'a,b\n1,2\n3,"x,y"\n'],
])("%s %j is edited in its own style", ([format, text, path, edit, expected]) => {
  expect(applied(text, edit(read(format, text, path).trail.place))).toBe(expected);
});

const SAMPLES = [
  [
    "yaml",
    "top: # c\n  - a: x\n    b:\n  - - 'p'\n    - q\n  -\n  - {k: v, l: [1, \"2\" ], m: {}}\nend: &e\n  t: |\n    text\n\n  u: >+\n    z\n\n# c\nlast: [\n  a, # c\n  b # d\n]\n",
  ],
  ["json", '{\n  "a": [1, {"b": null}, []],\n  "c": { }\n}\n'],
  ["csv", 'a,b\n1,"x""y"\n\n,z\n'],
  ["csv", "a\n1\n"],
].flatMap(([format, text]) => [text, text.replaceAll("\n", "\r\n"), text.trimEnd()].map((each) => [format, each]));

const everyValueIn = (value) => [value, ...childrenOf(value).flatMap(everyValueIn)];

test("any edit that is offered changes that value and no other", () => {
  const awkward = fc.constantFrom(
    "no",
    "1e3",
    "a: b",
    "",
    " a",
    "~",
    "2024-01-02",
    "a #b",
    "*a",
    "- a",
    "<",
    "a\nb",
    "\u0085",
  );
  const texts = fc.oneof(
    awkward,
    fc.string(),
    fc.string({ unit: "grapheme" }).map((text) => text.normalize()),
  );
  const spots = SAMPLES.flatMap(([format, text]) =>
    everyValueIn(read(format, text)).map((value) => ({ format, text, value })),
  );
  let offered = 0;
  const property = fc.property(fc.constantFrom(...spots), texts, ({ format, text, value }, given) => {
    const datum = value.trail.place;
    const holder = { top: toPlain(read(format, text)) };
    const path = ["top", ...datum.path];
    const parent = path.slice(0, -1).reduce((plain, key) => plain[key], holder);
    const old = parent[path.at(-1)];
    const [edits, changed] = {
      scalar: () => [replaceDatum(datum, given), given],
      map: () => [insertIntoDatum(datum, `new ${given}`, [given]), { ...old, [`new ${given}`]: [given] }],
      list: () => [appendToDatum(datum, { a: given }), [...old, { a: given }]],
    }[datum.shape]();
    if (!edits) return;
    offered++;
    parent[path.at(-1)] = changed;
    expect(toPlain(read(format, applied(text, edits))), applied(text, edits)).toEqual(holder.top);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(offered).toBeGreaterThan(1400);
});

test.for(["{}", "{ }", "{\n}", '{"a":1}', '{ "a": 1, "b": 2 }', '{\r\n  "a": {}\r\n}'])(
  "removing a key from %j undoes inserting it",
  (text) => {
    const whole = (source) => ({ file: { path: "a.json", text: source }, start: 0, end: source.length });
    const inserted = applied(text, insertIntoJson(whole(text), "host", { a: "b" }));
    expect(JSON.parse(inserted)).toEqual({ ...JSON.parse(text), host: { a: "b" } });
    expect(applied(inserted, removeFromJson(whole(inserted), "host"))).toBe(text);
  },
);

test("an alias leads to its anchor, and a merged key can be overridden in its own map", () => {
  const text = "base: &base\n  host: &host alder\nwiki:\n  <<: *base\nmail: *host\n";
  expect(placesOn(read("yaml", text, ["mail"]).trail).map(textOf)).toEqual(["*host", "alder"]);
  const [{ container, key }] = read("yaml", text, ["wiki", "host"]).bypassed;
  const edited = applied(text, insertIntoDatum(container, key, "birch"));
  expect(toPlain(read("yaml", edited))).toEqual({ base: { host: "alder" }, wiki: { host: "birch" }, mail: "alder" });
});

test("a computed string has nothing to edit", () => {
  expect(decodeYaml(string("a: b")).entries.get("a").trail).toBeUndefined();
});

test.for([
  ["yaml", "a: 1\nb: c: secret\n"],
  ["json", '{\n"a": secret}'],
  ["csv", "a,b\nsecret\n"],
])("bad %s is reported with its line but not its text", ([format, text]) => {
  const { at, reason } = read(format, text);
  expect([lineOf(at), reason.includes("secret")]).toEqual([2, false]);
});

test("deep nesting and multiplying aliases are refused", () => {
  const deep = "[".repeat(20_000) + "]".repeat(20_000);
  const levels = Array.from({ length: 30 }, (_, level) => `k${level + 1}: &a${level + 1} [*a${level}, *a${level}]\n`);
  expect(read("json", deep).reason).toMatch(/nested/);
  expect(read("yaml", deep).reason).toMatch(/nested/);
  expect(read("yaml", `k0: &a0 x\n${levels.join("")}`).reason).toMatch(/aliases expand/);
});
