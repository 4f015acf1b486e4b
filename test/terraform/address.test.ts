import fc from "fast-check";
import { expect, test } from "vitest";
import { formatAddress, formatKey, matchesTarget, parseAddress, parseTarget } from "../../src/terraform/address.ts";
import { appliedProject, at, run } from "../changes/fixtures.ts";
import { testWith } from "../support/binaries.ts";

const KEYS = [
  "d.b",
  'q"]',
  "back\\slash",
  "${x}",
  "$${x}",
  "%{y}",
  "$5",
  "é日本",
  "🙂",
  "a\nb\t",
  "\u00a0\u200b\u{e0001}",
  "0",
  "",
];

test("any address survives printing and parsing", () => {
  const piece = fc.oneof(
    fc.constantFrom("$", "%", "{", "\\", '"', "]", "."),
    fc.string({ unit: "binary", maxLength: 2 }),
  );
  const key = fc.option(fc.oneof(fc.nat(), fc.string({ unit: piece })), { nil: undefined });
  const name = fc.constantFrom("a", "data", "module", "b-2", "_é");
  const module = fc.array(fc.record({ name, key }), { maxLength: 3 });
  const address = fc.record({ module, mode: fc.constantFrom("managed", "data"), type: fc.constant("t"), name, key });
  const survives = fc.property(address, (each) => void expect(parseAddress(formatAddress(each))).toEqual(each));
  fc.assert(survives, { seed: 1, numRuns: 500 });
});

test("formats keys", () => {
  expect([undefined, 0, "0", "${x}"].map(formatKey)).toEqual(["", "[0]", '["0"]', '["$${x}"]']);
});

test.for([
  ["t.n", "t.n[0]", true],
  ["t.n[0]", "t.n[0]", true],
  ['t.n["0"]', "t.n[0]", false],
  ["t.n", "t.n2", false],
  ["t.n", "data.t.n", false],
  ["t.n", "module.a.t.n", false],
  ["module.a", 'module.a["x"].module.b.t.n', true],
  ["module.a", "module.ab.t.n", false],
  ['module.a["x"]', 'module.a["y"].t.n', false],
  ["module.a.t.n", 'module.a["x"].t.n', false],
  ["module.a.module.b", "module.a[0].module.b.t.n", false],
])("target %s and %s: %s", ([target, address, expected]) => {
  expect(matchesTarget(parseTarget(target), address)).toBe(expected);
});

const MALFORMED = ["", "web", "t.n[web]", "t.n.", "t.n.id", "t[0].n", "module", 't.n["x', 't.n["\\u12"]'];

test.for([...MALFORMED, "t.n[9007199254740993]"])("%j is refused", (text) => {
  expect(() => parseTarget(text)).toThrow("is not the address");
});

for (const binary of ["tofu", "terraform"]) {
  testWith(binary)(`prints addresses as ${binary} does`, async () => {
    const directory = await appliedProject(binary, {
      "keys.json": JSON.stringify(KEYS),
      "main.tf":
        'module "m" {\n  source = "./m"\n  for_each = toset(jsondecode(file("keys.json")))\n  key = each.key\n}\n',
      "m/main.tf": 'variable "key" {}\nresource "terraform_data" "x" { for_each = toset([var.key]) }\n',
    });
    const listed = (await run(binary, directory, ["state", "list"])).stdout.split("\n");
    const { instances } = await at(directory, { binary }).store.read();
    expect(instances.map(({ address }) => address).sort()).toEqual(listed.sort());
    expect(listed.map((text) => parseAddress(text).key).sort()).toEqual(KEYS.toSorted());
  });
}
