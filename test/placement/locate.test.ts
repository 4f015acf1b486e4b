import { expect, test } from "vitest";
import { locateGuest } from "../../src/placement/locate.ts";
import { snapshot } from "./support.ts";

const cluster = snapshot({ alder: { online: false }, birch: {}, cedar: {} }, [
  { vmid: 101, node: "birch", name: "web", template: false, tags: ["debian"] },
  { vmid: 102, node: "birch", name: "moving", template: false, lock: "migrate" },
  { vmid: 900, node: "alder", tags: ["debian", "rare"] },
  { vmid: 901, node: "birch", name: "debian", template: true, tags: ["debian"] },
  { vmid: 902, node: "cedar", name: "debian", template: true, tags: ["debian"] },
  { vmid: 903, node: "alder", name: "alpine", template: true },
  { vmid: 904, node: "cedar", name: "alpine", template: true },
]);

test.each([
  [{ name: "debian", preferNode: "cedar" }, 902],
  [{ tag: "Debian", template: true, preferNode: "birch" }, 901],
  [{ tag: "debian", template: false }, 101],
  [{ name: "web", preferNode: "cedar" }, 101],
  [{ name: "alpine", preferNode: "alder" }, 904],
  [{ vmid: 900, name: "debian", template: true }, 900],
  [{ tag: "rare", template: true }, 900],
  [{ vmid: 102 }, 102],
])("%j finds %i", (search, vmid) => {
  expect(locateGuest(search, cluster).vmid).toBe(vmid);
});

test.each([
  [{ name: "debian" }, "2 guests match name = debian equally well: 901 (debian) on birch and 902 (debian) on cedar"],
  [{ name: "web", template: true }, "not a template: 101 (web) on birch"],
  [{ name: "ubuntu" }, "lost the names of 1 guest on alder (900)"],
  [{ vmid: 901, name: "ubuntu" }, /^no guest matches vmid = 901, name = ubuntu$/],
])("%j is an error", (search, message) => {
  expect(() => locateGuest(search, cluster)).toThrow(message);
});
