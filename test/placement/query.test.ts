import { expect, test } from "vitest";
import { parseLocateQuery, parseNodesQuery, parsePlaceQuery } from "../../src/placement/query.ts";

const json = JSON.stringify;
const withGuest = (web) => json({ guests: json({ web }) });

test.each(['["a","b"]', "a,b", " a, b ", ["a", "b"]])("the list %j", (candidates) => {
  expect(parseNodesQuery(json({ candidates })).question.candidates).toEqual(["a", "b"]);
});

test("a guest's own filters come before the query's, and null or empty text is unset", () => {
  const guests = json({ web: { vmid: "101", name: null, memory_mb: 512, group: "own", storage: "", spread: 1 } });
  const query = { guests, group: "all", storage: "ceph", min_free_memory_mb: "0", endpoint: "a,b", insecure: "false" };
  expect(parsePlaceQuery(json(query))).toEqual({
    connection: { endpoint: ["a", "b"], insecure: false },
    question: [
      {
        key: "web",
        vmid: 101,
        memoryMb: 512,
        spread: "1",
        filters: { group: "own", storage: ["ceph"], minFreeMemoryMb: 0 },
      },
    ],
  });
});

test.each([
  [parseNodesQuery, "hunter2", "not a JSON object"],
  [parseNodesQuery, "[]", "not a JSON object"],
  [parseNodesQuery, json({ candidate: "a" }), "unknown key candidate"],
  [parseNodesQuery, json({ candidates: "[a" }), "candidates must be a list"],
  [parseNodesQuery, json({ candidates: "[]" }), "candidates is an empty list"],
  [parseNodesQuery, json({ min_free_memory_mb: "4G" }), "min_free_memory_mb must be a number"],
  [parseNodesQuery, json({ min_free_memory_mb: "-1" }), "min_free_memory_mb must be a number"],
  [parseNodesQuery, json({ insecure: "hunter2" }), "insecure must be true or false"],
  [parseNodesQuery, json({ api_token: "hunter2" }), "api_token: a query must hold no secret"],
  [parseNodesQuery, json({ group: "me@pve!ci=hunter2" }), "group: a query must hold no secret"],
  [parsePlaceQuery, "{}", "guests must be a map"],
  [parsePlaceQuery, json({ guests: "[]" }), "guests must be a map"],
  [parsePlaceQuery, withGuest(101), 'guests["web"] must be an object'],
  [parsePlaceQuery, withGuest({ spread: "a" }), 'guests["web"] has neither a vmid nor a name'],
  [parsePlaceQuery, withGuest({ vmid: 0 }), 'guests["web"].vmid must be a whole number from 100'],
  [parsePlaceQuery, withGuest({ vmid: 100.5 }), 'guests["web"].vmid must be a whole number from 100'],
  [parsePlaceQuery, withGuest({ vm_id: 101, name: "web" }), 'unknown key guests["web"].vm_id'],
  [
    parsePlaceQuery,
    withGuest({ vmid: 101, cipassword: "hunter2" }),
    'guests["web"].cipassword: a query must hold no secret',
  ],
  [parseLocateQuery, json({ template: "true" }), "no vmid, name or tag"],
])("%# refuses %s", (parse, input, message) => {
  expect(() => parse(input)).toThrow(message);
  expect(() => parse(input)).not.toThrow("hunter2");
});
