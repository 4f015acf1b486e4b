import { readFileSync } from "node:fs";
import { BPG, requirementsOf } from "../providers-live/support/providers.ts";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");

/** A VM, two more under `count`, and a container. */
export const MAIN = read("example.tf");

/** What is on the cluster before the example is applied. */
export const MADE_BY_HAND = [
  { vmid: 9000, name: "debian-12", node: "cedar", template: true },
  { vmid: 150, name: "shop", node: "cedar", tags: "prod", config: { cores: 2, memory: 4096 } },
];

/** What the real provider left when `test/providers-live/demo.test.ts` applied the example. */
const recorded = (name) => read(`../recordings/demo/${BPG.label}/${name}`);

/** Gives a cluster the guests that the example's state describes. */
export function addExampleGuests(cluster) {
  // The simulator completes a new guest's config, but state describes exactly the recorded one.
  for (const guest of JSON.parse(recorded("guests.json"))) cluster.addGuest(guest).config = guest.config;
  cluster.addVolume("nas:vztmpl/debian-12.tar.zst");
}

export const exampleFiles = () => ({
  "main.tf": MAIN,
  "versions.tf": requirementsOf(BPG),
  "terraform.tfstate": recorded("state.json"),
});
