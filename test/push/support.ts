import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { estate } from "../support/estate.ts";
import { BPG_CONTAINER, BPG_VM } from "../support/states.ts";

export const [A, B, CT] = [`${BPG_VM}.a`, `${BPG_VM}.b`, `${BPG_CONTAINER}.ct`];
export const PUSH = ["push-nodes", "--yes"];
export const FLOATS = "  lifecycle {\n    ignore_changes = [node_name]\n  }\n";

export function block(address, node, more = "") {
  const [type, name] = address.split(".");
  return `resource "${type}" "${name}" {\n  node_name = ${/^\w+$/.test(node) ? `"${node}"` : node}\n${more}}\n`;
}

export async function nodeEstate(text, guests, cluster = {}) {
  const site = await estate({ files: { "main.tf": text }, guests, cluster });
  const path = join(site.top, "main.tf");
  return {
    ...site,
    edit: (before, after) => writeFileSync(path, readFileSync(path, "utf8").replace(before, after)),
    writes: () => site.cluster.requests.filter(({ method }) => method !== "GET"),
    nodes: () => site.cluster.guests().map(({ node }) => node),
    /** Gives a guest another config, and other options of `addGuest`. */
    remake(vmid, spec) {
      const { type, node, config } = site.cluster.guest(vmid);
      site.cluster.removeGuest(vmid);
      site.cluster.addGuest({ vmid, type, node, name: config.name ?? config.hostname, ...spec });
    },
  };
}

/** Guests on alder, from VMID 100 up, whose blocks say birch. */
export function boundForBirch(addresses = [A], cluster = {}) {
  const text = addresses.map((address) => block(address, "birch")).join("");
  return nodeEstate(text, Object.fromEntries(addresses.map((address) => [address, "alder"])), cluster);
}

/** A stdin that does something while the question stands, and then says yes. */
export async function* yesAfter(action) {
  await action();
  yield "yes\n";
}

export const codes = ({ problems }) => problems.map(({ code }) => code);

/** The file by which a run shows that it has locked the state. */
export const labelOf = ({ statePath }) => join(dirname(statePath), ".state.json.lock.info");
