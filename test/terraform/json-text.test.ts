import fc from "fast-check";
import { expect, test } from "vitest";
import { JsonText } from "../../src/terraform/json-text.ts";

function visit(node) {
  node.children.forEach(visit);
  return node;
}

test("edits as JSON.stringify would have written the result, in any layout", () => {
  const small = fc.jsonValue({ maxDepth: 3 });
  const value = fc.oneof(small, fc.record({ small, large: fc.constant([1, ["],".repeat(600), 2]]) }));
  const layout = fc.tuple(fc.constantFrom("", "  ", "\t"), fc.constantFrom("\n", "\r\n"));
  const property = fc.property(
    fc.array(value, { maxLength: 3 }),
    value,
    fc.nat(),
    layout,
    (list, added, seed, [indent, eol]) => {
      const print = (json) => `${JSON.stringify(json, null, indent)}\n`.replaceAll("\n", eol);
      const index = seed % (list.length + 1);
      const root = visit(JsonText.of(print({ list, 'a"}': {} })));
      root.get("list").insert(index, added);
      root.get('a"}').set("key", added);
      expect(String(root)).toBe(print({ list: list.toSpliced(index, 0, added), 'a"}': { key: added } }));
      root.get("list").remove(index);
      root.get('a"}').remove("key");
      expect(String(root)).toBe(print({ list, 'a"}': {} }));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("keeps the bytes of whatever it does not edit", () => {
  const text = '\uFEFF { "9" : 1e400 , "1":[ 9007199254740993,"\\u003c\\\\" ], "__proto__": 1.50, "x": 1 }';
  const root = visit(JsonText.of(text));
  root.set("x", 2);
  expect(String(root)).toBe(text.replace('"x": 1', '"x": 2'));
});
