import { expect, test } from "vitest";
import { judgeNodes, shortlist } from "../../src/placement/eligibility.ts";
import { group, snapshot } from "./support.ts";

const judge = (nodes, filters, groups = []) => judgeNodes({ cluster: snapshot(nodes), groups }, filters);
const eligible = (verdicts) => verdicts.filter(({ objection }) => !objection).map(({ node }) => node.name);
const best = (verdicts) => shortlist(verdicts)[0].node.name;

test("with no eligible node, each one's reason is given", () => {
  const nodes = {
    a: { online: false },
    b: { maintenance: true },
    c: {},
    d: { storages: {} },
    e: { storages: { ceph: false } },
    f: { freeGb: 1 },
    g: { memory: undefined },
    h: {},
  };
  const filters = { candidates: [..."abdefgh"], storage: ["ceph"], minFreeMemoryMb: 2048, group: "g" };
  expect(() => shortlist(judge(nodes, filters, [group("g", { a: 0 }, { strict: true })]))).toThrow(`no node is eligible
  a: offline
  b: in maintenance
  c: not among the candidates
  d: has no storage ceph, or the credentials lack Datastore.Audit on it
  e: storage ceph is not active
  f: has 1024 MiB free, less than 2048
  g: does not report its free memory
  h: not in group g`);
});

test("the best has most memory free, then the first name; one that does not report comes last", () => {
  const verdicts = judge({ a: { memory: undefined }, b: { freeGb: 0 }, c: { freeGb: 9 }, d: { freeGb: 9 } }, {});
  expect(shortlist(verdicts).map(({ node }) => node.name)).toEqual(["c", "d", "b", "a"]);
});

test("priority comes before memory, and a group is left only when it is not strict and has no node", () => {
  const groups = [group("loose", { a: 2, b: 1 }), group("tight", { a: 2, b: 1 }, { strict: true })];
  const up = judge({ a: { freeGb: 1 }, b: {}, c: { freeGb: 60 } }, { group: "loose" }, groups);
  expect([eligible(up), best(up)]).toEqual([["a", "b"], "a"]);
  expect(best(judge({ a: { online: false }, b: {}, c: { freeGb: 60 } }, { group: "loose" }, groups))).toBe("b");
  const down = { a: { online: false }, b: { maintenance: true }, c: {} };
  expect(eligible(judge(down, { group: "loose" }, groups))).toEqual(["c"]);
  expect(eligible(judge(down, { group: "tight" }, groups))).toEqual([]);
});

test.each([
  [{ candidates: ["a", "typo"] }, "candidates: the cluster has no node typo"],
  [{ group: "typo" }, "group: the cluster has no HA group or node-affinity rule typo"],
  [{ group: "off" }, "group: HA does not enforce the rule ha-group-off"],
])("%j names its key", (filters, message) => {
  expect(() => judge({ a: {} }, filters, [group("ha-group-off", { a: 0 }, { enforced: false })])).toThrow(message);
});
