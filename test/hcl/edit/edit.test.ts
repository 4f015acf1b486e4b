import { execa } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { alignment } from "../../../src/hcl/edit/align.ts";
import { compose, inOrder, splice } from "../../../src/hcl/edit/splice.ts";
import { isStrictlyValid } from "../../../src/hcl/edit/strict.ts";
import { addToBody, appendItem, insertEntry } from "../../../src/hcl/edit/structure.ts";
import { parseFile } from "../../../src/hcl/syntax/parse.ts";
import { testWith } from "../../support/binaries.ts";

function edited(text, edit) {
  return splice(text, inOrder(edit(parseFile({ path: "/x.tf", text }))));
}

const expressionIn = (body) => body.attributes.get("v").value;

test.each([
  ["v = {}", "v = { k = 1 }"],
  ["v = { a = 0 }", "v = { a = 0, k = 1 }"],
  ["v = { a = 0, }", "v = { a = 0, k = 1, }"],
  ['v = {\n  "a" : 0, # note\n}', 'v = {\n  "a" : 0, # note\n  "k" : 1,\n}'],
  ["v = {\r\n\ta = 0\r\n}", "v = {\r\n\ta = 0\r\n\tk = 1\r\n}"],
  ["v = { # none yet\n}", "v = { # none yet\n  k = 1\n}"],
  ["v = {\n  a = <<E\nx\nE\n}", "v = {\n  a = <<E\nx\nE\n  k = 1\n}"],
])("a key is added to %j in its own style", (before, after) => {
  expect(edited(before, (body) => insertEntry(expressionIn(body), "k", "1"))).toBe(after);
});

test.each([
  ["v = []", "v = [1]"],
  ["v = [0]", "v = [0, 1]"],
  ["v = [\n  0 # note\n]", "v = [\n  0, # note\n  1\n]"],
  ["v = [\n  0,\n]", "v = [\n  0,\n  1,\n]"],
])("an item is added to %j in its own style", (before, after) => {
  expect(edited(before, (body) => appendItem(expressionIn(body), "1"))).toBe(after);
});

test("a block on one line is opened up to take a second argument", () => {
  expect(edited("b { a = 0 }", (body) => addToBody(body.blocks[0].body, ["k = 1"]))).toBe("b {\n  a = 0\n  k = 1\n}");
});

test("the strict parser rejects what the lenient one lets by", () => {
  expect(["a = 1", "a = 1 b = 2"].map(isStrictlyValid)).toEqual([true, false]);
});

test("composed edits have the effect of one set after the other", () => {
  const editsOf = (text, cuts) => {
    const at = cuts.map(([offset]) => offset % (text.length + 1)).sort((a, b) => a - b);
    return cuts
      .slice(0, cuts.length >> 1)
      .map(([, added], index) => ({ start: at[2 * index], end: at[2 * index + 1], text: added }));
  };
  const cuts = fc.array(fc.tuple(fc.nat(), fc.string({ maxLength: 3 })), { maxLength: 8 });
  fc.assert(
    fc.property(fc.string(), cuts, cuts, (text, one, two) => {
      const first = editsOf(text, one);
      const middle = splice(text, first);
      const second = editsOf(middle, two);
      expect(splice(text, compose(first, middle, second))).toBe(splice(middle, second));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

testWith("tofu")("alignment agrees with `fmt` on generated bodies", async () => {
  const value = fc.constantFrom(
    "1",
    '"a = # b"',
    '"${f("x")} é"',
    "[\n  1,\n]",
    "{ a = 1 }",
    "<<E\nx = 1 # y\nE",
    "a == b ? 1 : 2",
  );
  const attribute = fc.tuple(fc.stringMatching(/^[a-zé]{1,9}$/), value, fc.constantFrom("", " # note", "  // note"));
  const lines = fc.sample(
    fc.oneof({ arbitrary: attribute, weight: 5 }, { arbitrary: fc.constantFrom("", "# alone"), weight: 1 }),
    { seed: 3, numRuns: 400 },
  );
  const text = lines
    .map((line, index) =>
      typeof line === "string"
        ? `${line}\n`
        : `${line[0]}${index} = ${line[1]}${line[1].endsWith("E") ? "" : line[2]}\n`,
    )
    .join("");
  const { stdout } = await execa("tofu", ["fmt", "-"], { input: text, stripFinalNewline: false });
  expect(splice(text, inOrder(alignment(text)))).toBe(stdout);
});
