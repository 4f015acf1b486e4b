import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { variablesForStep } from "../../../src/gate/apply/arguments.ts";
import { isFleeting, whyNotHeld } from "../../../src/gate/rolling/held.ts";
import { obstaclesTo } from "../../../src/gate/rolling/obstacles.ts";
import { RollingRecord } from "../../../src/gate/rolling/record.ts";
import { scheduleOf } from "../../../src/gate/rolling/schedule.ts";
import { temporaryTree } from "../../support/tree.ts";

const REPLACE = ["delete", "create"];
const change = (more) => ({
  address: "t.a",
  mode: "managed",
  actions: ["update"],
  replacePaths: [],
  after: {},
  ...more,
});

/** Each entry is `{passage, behind, reads}` and parts of a change. Addresses lack their type. */
function outlookOf(entries) {
  const all = Object.entries(entries).map(([name, each]) => ({ address: `t.${name}`, ...each }));
  const typed = (names = []) => names.map((name) => `t.${name}`);
  const stored = all.filter(({ actions }) => actions?.join() !== "create");
  return {
    plan: {
      changes: all.map(change),
      dependencies: new Map(stored.map(({ address, behind }) => [address, typed(behind)])),
    },
    passages: new Map(all.flatMap(({ address, passage }) => (passage ? [[address, passage]] : []))),
    reads: (address) => typed(entries[address.slice(2)]?.reads),
  };
}

const UP = { passage: "returns" };
const GONE = { passage: "leaves", actions: ["delete"], after: undefined };
const NEW = { passage: "arrives", actions: ["create"] };

describe("the order", () => {
  function order(entries, limit = 1, unchecked = []) {
    const { batches } = scheduleOf(
      outlookOf(entries),
      limit,
      unchecked.map((name) => `t.${name}`),
    );
    return batches.map(({ guests, targets }) =>
      (targets.length > 0 ? targets.join(" ") : `check ${guests}`).replaceAll("t.", ""),
    );
  }
  const workers = { "w[0]": { ...UP, behind: ["c"] }, "w[1]": { ...UP, behind: ["c"] } };

  test("no batch mixes a guest with one that it depends on", () => {
    expect(order({ ...workers, "c[0]": UP, "c[1]": UP, "c[2]": UP }, 2)).toEqual(["c[0] c[1]", "c[2]", "w[0] w[1]"]);
  });

  test("guests that are down come first, and those that are not running all at once", () => {
    expect(order({ "w[0]": UP, "w[1]": UP, "w[2]": NEW, "w[3]": NEW }, 1, ["w[1]"])).toEqual([
      "w[1]",
      "w[2] w[3]",
      "w[0]",
    ]);
    expect(order({ "w[0]": { actions: ["no-op"] }, "w[1]": UP }, 2, ["w[0]"])).toEqual(["check w[0]", "w[1]"]);
  });

  test("an unchecked guest that must wait for others has to pass before they go down", () => {
    expect(order({ ...workers, c: UP }, 1, ["w[1]"])).toEqual(["check w[1]", "c", "w[1]", "w[0]"]);
  });

  test("a follower of an unchecked guest is applied before the check", () => {
    const join = { behind: ["w"], reads: ["w[0]"] };
    expect(order({ "w[0]": { actions: ["no-op"] }, "w[1]": UP, "j[0]": join }, 1, ["w[0]"])).toEqual([
      "w[0] j[0]",
      "w[1]",
    ]);
  });

  test("what only depends on a block waits for all of it, and so does what depends on that", () => {
    const later = { behind: ["w", "all"], reads: ["w[0]"] };
    expect(order({ "w[0]": UP, "w[1]": UP, all: { behind: ["w"] }, "j[0]": later, free: {} })).toEqual([
      "w[0]",
      "w[1] all j[0]",
    ]);
  });

  test("a list of the guests waits for those that are removed", () => {
    const [list, join] = [["w[0]", "w[1]"], ["w[0]"]].map((reads) => ({ behind: ["w"], reads }));
    expect(order({ "w[0]": UP, "w[1]": UP, "w[2]": GONE, list, "j[0]": join })).toEqual(["w[0] j[0]", "w[1]"]);
  });

  test("a plan within the limit is applied whole", () => {
    const isWhole = (entries) => scheduleOf(outlookOf(entries), 2).isWhole;
    expect([{ a: UP, b: UP }, { a: NEW }, { a: UP, b: UP, c: UP }, { a: UP, b: GONE }].map(isWhole)).toEqual([
      true,
      true,
      false,
      false,
    ]);
  });
});

test.each([
  [{ a: GONE, b: GONE }, "2 running guests that tfpx cannot wait for"],
  [{ "c[1]": GONE, w: { ...UP, behind: ["c"] } }, "together with t.w"],
  [{ a: UP, b: UP, c: { actions: ["no-op"], previousAddress: "t.old" } }, "its address changes"],
  [{ base: { actions: REPLACE }, a: { ...UP, behind: ["base"] }, b: UP }, "linked clones are gone: t.a"],
  [{ base: { actions: ["delete"], after: undefined }, a: UP, b: UP }, undefined],
  [{ a: { ...UP, previousAddress: "t.old" } }, undefined],
])("refuses %j for %s", (entries, words) => {
  const outlook = outlookOf(entries);
  const base = "nas:9000/base-9000-disk-0.qcow2";
  const freed = new Map(Object.entries({ "t.base": [base], "t.a": [`${base}/101/vm-101-disk-0.qcow2`] }));
  const [first] = obstaclesTo(outlook, scheduleOf(outlook, 1), 1, freed);
  expect(first?.message).toEqual(words && expect.stringContaining(words));
});

describe("what the approved plan held", () => {
  const update = { before: { cores: 1, memory: 1, ip: "a" }, after: { cores: 2, memory: 1, ip: "a" } };
  const set = { actions: REPLACE, after: { set: [{ id: "b" }, {}] }, afterUnknown: { set: [{}, { id: true }] } };
  const known = (...ids) => ({ actions: REPLACE, after: { set: ids.map((id) => ({ id })) } });

  test.each([
    ["the same", update, update, undefined],
    [
      "a refreshed value that stays",
      update,
      { before: { ...update.before, ip: "b" }, after: { ...update.after, ip: "b" } },
      undefined,
    ],
    ["another value", update, { ...update, after: { ...update.after, cores: 3 } }, "cores"],
    ["undoing a later change", update, { ...update, before: { ...update.before, memory: 2 } }, "memory"],
    ["removing a later disk", update, { ...update, before: { ...update.before, disk: [{ size: 8 }] } }, "disk"],
    ["a value that is no longer known", update, { ...update, afterUnknown: { ip: true } }, "ip"],
    ["a replacement for an update", update, { ...update, actions: REPLACE }, "would be replaced"],
    ["the other order", set, { ...set, actions: ["create", "delete"] }, "would be replaced"],
    ["a deposed object", { actions: ["delete"] }, { actions: ["delete"], isDeposed: true }, "destroyed"],
    ["a set that has become known", set, known("a", "b"), undefined],
    ["a set without its known element", set, known("a", "c"), "set"],
    ["a set with one more", set, known("a", "b", "c"), "set"],
    ["a list in another order", known("a", "b"), known("b", "a"), "set"],
  ])("%s", (_name, approved, now, words) => {
    expect(whyNotHeld([change(approved)], change(now))).toEqual(words && expect.stringContaining(words));
  });

  test("only a replacement without a lasting cause is forced", () => {
    const causes = [
      { reason: "replace_by_triggers" },
      { replacePaths: [["file"]], afterUnknown: { file: true } },
      { replacePaths: [["file"], ["clone"]], afterUnknown: { file: true } },
      { reason: "replace_because_tainted" },
    ];
    expect(causes.map((each) => isFleeting(change({ actions: REPLACE, ...each })))).toEqual([true, true, false, false]);
  });
});

describe("the record of a run that was killed", () => {
  const stateWith = (ids, more = {}) => ({
    lineage: "one",
    instances: Object.entries(ids).map(([address, id]) => ({
      address,
      type: "t",
      attributes: { id },
      tainted: id === "half",
    })),
    ...more,
  });
  const before = { asked: 1, triggered: 1, image: 1 };
  function after(ids, more) {
    const record = new RollingRecord(join(temporaryTree(), ".tfpx", "rolling.json"), stateWith(before));
    record.expect("asked");
    record.expect("triggered", ["image"]);
    record.begin(["asked"]);
    const { replaced, owed, unchecked } = new RollingRecord(record.path, stateWith({ ...before, ...ids }, more));
    return { replaced, owed, unchecked };
  }

  test("state tells what was replaced, and which trigger was used up", () => {
    expect(after({})).toEqual({ replaced: [], owed: [], unchecked: ["asked"] });
    expect(after({ asked: "half", image: 2 })).toMatchObject({ replaced: [], owed: ["triggered"] });
    expect(after({ asked: 2, triggered: 2, image: 2 })).toMatchObject({ replaced: ["asked", "triggered"], owed: [] });
  });

  test("it says nothing about another state", () => {
    expect(after({ image: 2 }, { lineage: "two" })).toEqual({ replaced: [], owed: [], unchecked: [] });
  });

  test("a damaged one is named", () => {
    const path = join(temporaryTree(), "rolling.json");
    writeFileSync(path, "{");
    expect(() => new RollingRecord(path, undefined)).toThrow(/rolling.json: not a tfpx rolling apply/);
  });
});

test("what was typed at a prompt is given again, as text that stays text", () => {
  const variables = { word: "${a}", list: ["${a}", "%{b}"], usual: 1, ephemeral: null };
  expect(variablesForStep({ variables, requiredVariables: ["word", "list", "ephemeral"] })).toEqual({
    TF_VAR_word: "${a}",
    TF_VAR_list: '["$${a}","%%{b}"]',
  });
});
