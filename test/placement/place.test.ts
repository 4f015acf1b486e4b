import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findExisting } from "../../src/placement/existing.ts";
import { placeGuests } from "../../src/placement/place.ts";
import { snapshot } from "./support.ts";

function place(cluster, guests, hidden = {}) {
  const wanted = Object.entries(guests).map(([key, { filters = {}, ...guest }], index) => ({
    key,
    ...(guest.name ? {} : { vmid: 500 + index }),
    ...guest,
    filters,
  }));
  const existing = findExisting(wanted, cluster, { vmids: new Set(), ...hidden });
  return Object.fromEntries(placeGuests(wanted, existing, { cluster, groups: [] }));
}

describe("existing guests", () => {
  const nodes = { alder: { online: false }, birch: {}, cedar: {} };

  test("stay on a node that is down, whatever the filters say and whatever they are now called", () => {
    const cluster = snapshot(nodes, [
      { vmid: 101 },
      { vmid: 102, name: "db", node: "cedar" },
      { vmid: 103, name: "old", node: "cedar" },
    ]);
    const filters = { candidates: ["gone"], group: "gone" };
    const guests = { web: { vmid: 101, filters }, db: { name: "db", filters }, renamed: { vmid: 103, name: "new" } };
    expect(place(cluster, guests)).toEqual({ web: "alder", db: "cedar", renamed: "cedar" });
  });

  test.each([
    [
      "hidden, by vmid",
      [],
      { vmid: 101 },
      { vmids: new Set([101]) },
      "guest 101 exists, but the credentials may not see it",
    ],
    ["possibly hidden, by name", [], { name: "web" }, { path: "/vms" }, "no VM.Audit on /vms"],
    [
      "a visible namesake",
      [{ vmid: 102, name: "web" }],
      { name: "web" },
      { path: "/vms/101" },
      "no VM.Audit on /vms/101",
    ],
    ["nameless", [{ vmid: 101 }], { name: "web" }, {}, "lost the names of 1 guest on alder (101)"],
    [
      "named twice",
      [
        { vmid: 101, name: "web" },
        { vmid: 102, name: "web", node: "birch" },
      ],
      { name: "web" },
      {},
      "101 (web) on alder and 102 (web) on birch",
    ],
  ])("a doubt is an error: %s", (_name, guests, web, hidden, message) => {
    const attempt = () => place(snapshot(nodes, guests), { web }, hidden);
    expect(attempt).toThrow(message);
    expect(attempt).toThrow('guests["web"]');
  });

  test.each([{ lock: "migrate" }, { haState: "recovery" }])("O4: keep their node under %j", (transit) => {
    const cluster = snapshot(nodes, [{ vmid: 101, name: "web", ...transit }]);
    expect(place(cluster, { web: { name: "web" }, fresh: {} })).toEqual({ web: "alder", fresh: "birch" });
  });

  test("a nameless guest that another key claims leaves no doubt", () => {
    expect(place(snapshot(nodes, [{ vmid: 101 }]), { db: { vmid: 101 }, web: { name: "web" } })).toEqual({
      db: "alder",
      web: "birch",
    });
  });

  test("a guest does not become new when another key is given its VMID", () => {
    const wanted = { db: { vmid: 101 }, web: { name: "web" } };
    const web = { vmid: 101, name: "web" };
    expect(() => place(snapshot(nodes, [web]), wanted)).toThrow('guests["web"]: 101 (web) on alder has its name');
    expect(place(snapshot(nodes, [web, { vmid: 102, name: "web", node: "cedar" }]), wanted).web).toBe("cedar");
  });

  test("two keys cannot be one guest", () => {
    expect(() => place(snapshot(nodes), { a: { vmid: 101 }, b: { vmid: 101 } })).toThrow("have the same vmid 101");
  });
});

describe("new guests", () => {
  test("go where most memory is free, counting each other, the largest first", () => {
    const cluster = snapshot({ alder: { freeGb: 10 }, birch: { freeGb: 7 } });
    const guests = { a: { memoryMb: 2048 }, b: { memoryMb: 2048 }, c: { memoryMb: 6144 }, d: { memoryMb: 2048 } };
    expect(place(cluster, guests)).toEqual({ c: "alder", a: "birch", b: "birch", d: "alder" });
  });

  test("take turns when they do not give their size", () => {
    expect(place(snapshot({ alder: {}, birch: {} }), { a: {}, b: {} })).toEqual({ a: "alder", b: "birch" });
  });

  test("use up the memory that min_free_memory_mb asks for", () => {
    const guest = { memoryMb: 4096, filters: { minFreeMemoryMb: 2048 } };
    expect(() => place(snapshot({ alder: { freeGb: 6 } }), { a: guest, b: guest })).toThrow(
      'guests["b"]: no node is eligible\n  alder: has 2048 MiB free',
    );
  });

  test("O10: must fit, with min_free_memory_mb to spare", () => {
    const sized = (memoryMb, minFreeMemoryMb) => () =>
      place(snapshot({ alder: { freeGb: 60 } }), { a: { memoryMb, filters: { minFreeMemoryMb } } }).a;
    expect(sized(400_000, 1024)).toThrow("alder: has 61440 MiB free, less than the guest's 400000 and 1024 to spare");
    expect(sized(60_417, 1024)).toThrow("no node is eligible");
    expect(sized(61_441, 0)).toThrow("no node is eligible");
    expect([sized(60_416, 1024)(), sized(undefined, 61_440)(), sized(400_000)()]).toEqual(["alder", "alder", "alder"]);
  });

  test("keep away from existing guests of their label, and then share out evenly", () => {
    const cluster = snapshot({ alder: { freeGb: 60 }, birch: { freeGb: 8 } }, [{ vmid: 101 }]);
    const web = { spread: "web" };
    expect(place(cluster, { old: { vmid: 101, ...web }, a: web, b: web, c: web, other: { spread: "db" } })).toEqual({
      old: "alder",
      a: "birch",
      b: "alder",
      c: "birch",
      other: "alder",
    });
  });

  const names = ["a", "b", "c", "d"];
  const clusters = fc
    .array(fc.nat(8), { minLength: 4, maxLength: 4 })
    .map((free) => snapshot(Object.fromEntries(names.map((name, index) => [name, { freeGb: free[index] }]))));
  const guestLists = fc.array(fc.record({ memoryMb: fc.nat(4096), candidates: fc.subarray(names, { minLength: 1 }) }), {
    maxLength: 6,
  });
  const toGuests = (list) =>
    list.map(({ memoryMb, candidates }, index) => [
      `g${index}`,
      { vmid: 100 + index, memoryMb, spread: "x", filters: { candidates } },
    ]);
  const mostNodes = ([guest, ...rest], used = []) =>
    guest ? Math.max(...guest.candidates.map((node) => mostNodes(rest, [...used, node]))) : new Set(used).size;

  test("of one label cover as many nodes as any choice could, in whatever order they are given", () => {
    const property = fc.property(clusters, guestLists, (cluster, list) => {
      const placed = place(cluster, Object.fromEntries(toGuests(list)));
      expect(new Set(Object.values(placed)).size).toBe(mostNodes(list));
      expect(list.every(({ candidates }, index) => candidates.includes(placed[`g${index}`]))).toBe(true);
      expect(place(cluster, Object.fromEntries(toGuests(list).reverse()))).toEqual(placed);
    });
    fc.assert(property, { seed: 5, numRuns: 1000 });
  });
});
