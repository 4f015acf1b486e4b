import { expect, test } from "vitest";
import { compareGuests, matchBlock } from "../../src/project/matching.ts";

const WEB = { kind: "qemu", vmid: 101, name: "web" };

test.each([
  [{}, { kind: "lxc" }, "other", "kind"],
  [{ uuid: "a" }, { uuid: "a", vmid: 150, name: "restored" }, "same", "uuid"],
  [{ uuid: "a", macs: ["m"] }, { uuid: "b", macs: ["m"] }, "other", "uuid"],
  [{ uuid: "a", macs: ["m", "n"] }, { macs: ["n"] }, "same", "mac"],
  [{ macs: ["m"] }, { macs: ["n"] }, "other", "mac"],
  [{ macs: ["m"] }, { name: "WEB", macs: [] }, "same", "label"],
  [{}, { vmid: undefined }, "same", "label"],
  [{}, { name: "db" }, "unknown", "label"],
  [{}, { name: undefined }, "unknown", "label"],
  [{}, { vmid: 102 }, "unknown", "label"],
  [{}, { vmid: 102, name: undefined }, "other", "label"],
  [{}, { vmid: undefined, name: "db" }, "other", "label"],
  [{}, { vmid: undefined, name: undefined }, "unknown", "label"],
])("web with %j against web with %j is %s by %s, either way round", (first, second, verdict, by) => {
  const pair = [first, second].map((changes) => ({ ...WEB, ...changes }));
  expect([compareGuests(...pair), compareGuests(...pair.toReversed())]).toMatchObject(Array(2).fill({ verdict, by }));
});

const guests = [
  { vmid: 101, name: "web" },
  { vmid: 102, name: "twin" },
  { vmid: 103, name: "twin" },
  { vmid: 104 },
  { vmid: 105, name: "VM 105" },
  { vmid: 106, name: "owned" },
  { vmid: 201, name: "dns", type: "lxc" },
  { vmid: 9000, name: "debian", template: true },
];
const cluster = { guests: new Map(guests.map((guest) => [guest.vmid, { type: "qemu", node: "alder", ...guest }])) };

test.each([
  [{ vmid: 101, name: "Web" }, "match", 101],
  [{ name: "web" }, "match", 101],
  [{ vmid: 105 }, "match", 105],
  [{ name: "debian", isTemplate: true }, "match", 9000],
  [{ vmid: 101, name: "scratch" }, "collision", 101],
  [{ vmid: 201, name: "dns" }, "collision", 201],
  [{ vmid: 101 }, "unconfirmed", 101],
  [{ vmid: 104, name: "web" }, "unconfirmed", 104],
  [{ vmid: 106, name: "owned" }, "owned", 106],
  [{ name: "twin" }, "ambiguous"],
  [{ vmid: 150, name: "web" }, "new"],
  [{ name: "owned" }, "new"],
  [{ name: "dns" }, "new"],
  [{ name: "debian" }, "new"],
  [{}, "new"],
])("a VM's block with %j is %s", (block, verdict, vmid) => {
  const found = matchBlock({ kind: "qemu", isTemplate: false, ...block }, cluster, (each) => each === 106);
  expect([found.verdict, found.guest?.vmid]).toEqual([verdict, vmid]);
});
