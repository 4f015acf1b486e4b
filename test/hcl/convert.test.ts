import { expect, test } from "vitest";
import { asNumber, asString, convert, unifyBranches } from "../../src/hcl/convert.ts";
import { equal, toSet } from "../../src/hcl/equality.ts";
import { passThrough } from "../../src/hcl/origins.ts";
import { fromPlain, list, map, number, string, toPlain, unknown } from "../../src/hcl/values.ts";

const STRING = { kind: "string" };
const place = { kind: "literal" };
const deferred = unknown("deferred", "known after apply");
const guest = (attribute) => ({ kind: "object", attributes: new Map([["host", { type: STRING, ...attribute }]]) });

test("a converted primitive keeps its origins", () => {
  expect(convert(passThrough(number(7), place), STRING)).toMatchObject({ value: "7", trail: { place } });
});

test("an absent optional attribute takes its default and records where it could be set", () => {
  const type = guest({ optional: true, fallback: string("alder") });
  const result = convert(passThrough(fromPlain({ extra: 1 }), place), type);
  expect(toPlain(result)).toEqual({ host: "alder" });
  expect(result.entries.get("host").bypassed).toEqual([{ kind: "unset-key", container: place, key: "host" }]);
});

test("a mismatch spoils only its own element", () => {
  const { items } = convert(fromPlain(["a", []]), { kind: "list", element: STRING });
  expect(items).toMatchObject([{ value: "a" }, { cause: "error" }]);
});

test("a resource converts to an object by reading its members", () => {
  const resource = { ...deferred, members: { get: string, all: () => [] } };
  expect(toPlain(convert(resource, guest({ optional: false })))).toEqual({ host: "host" });
});

test("numbers that a double cannot hold are not guessed", () => {
  expect(asString(number(1 / 3)).cause).toBe("unsupported");
  expect(asNumber(string("9007199254740993")).cause).toBe("unsupported");
  expect(asString(number(1.25)).value).toBe("1.25");
});

test("branches and elements of any type are unified", () => {
  expect(unifyBranches(number(1), string("a")).value).toBe("1");
  expect(toPlain(unifyBranches(fromPlain({ a: 1, b: "x" }), fromPlain({})))).toEqual({ a: "1", b: "x" });
  expect(toPlain(convert(fromPlain([1, "a"]), { kind: "list", element: { kind: "any" } }))).toEqual(["1", "a"]);
  expect(equal(list([], "list"), list([]))).toBe(false);
});

test("a set is known only while its unknown parts cannot change its members", () => {
  const member = (name) => map(Object.entries({ name: string(name), size: deferred }));
  expect(toPlain(toSet(fromPlain([10, 9, 10]).items))).toEqual([9, 10]);
  expect(toSet([member("b"), member("a")]).items.map((item) => item.entries.get("name").value)).toEqual(["a", "b"]);
  expect(toSet([member("a"), member("a")]).cause).toBe("deferred");
  expect(toSet([string("a"), deferred]).cause).toBe("deferred");
});
