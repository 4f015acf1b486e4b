import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { block, firewall, job, placedWith, siteWith } from "../drift/nodes/attached-site.ts";
import { estate } from "../support/estate.ts";
import { BPG_VM } from "../support/states.ts";

const DNS = "proxmox_virtual_environment_dns.alder";
const STORES = "data.proxmox_datastores.all";

/** `arrange` brings about the mishap, and returns what the person then does, if the cure has no steps. */
const outage = (code, name, open, arrange) => ({
  code,
  name,
  async provoke() {
    const site = await open();
    return { site, argv: ["status"], byHand: arrange(site.cluster, site) };
  },
});

const die = (cluster) => void cluster.failOver("alder", { to: "birch" });
const edit = (site, before, after) => writeFileSync(join(site.cwd, "main.tf"), site.main().replace(before, after));
const withDns = () => siteWith([{ text: block(DNS, ""), address: DNS, attributes: { node_name: "alder" } }]);

function forget(site, address) {
  const state = JSON.parse(site.stateText());
  const resources = state.resources.filter(({ type, name }) => `${type}.${name}` !== address);
  writeFileSync(site.statePath, JSON.stringify({ ...state, resources }));
}

export const cases = [
  outage("left-behind", "a firewall", () => siteWith([firewall("local.node")]), die),
  outage("left-behind", "a replication job", () => siteWith([job('"birch"')]), die),
  outage(
    "left-behind",
    "a job that PVE has yet to turn round",
    () => siteWith([job('"birch"')]),
    (cluster, site) => {
      cluster.guest(100).node = "birch";
      return () => {
        cluster.guest(100).node = "alder";
        cluster.move(100, "birch");
        return site.run(["sync-nodes"]).then(() => {});
      };
    },
  ),
  outage(
    "left-behind",
    "the firewall of a guest that is gone",
    () => siteWith([firewall("local.node")]),
    (cluster, site) => {
      cluster.removeGuest(100);
      cluster.setOffline("alder");
      return () => forget(site, firewall("").address);
    },
  ),
  outage("needs-node", "a node that is down", withDns, (cluster) => {
    die(cluster);
    return () => void cluster.setOnline("alder");
  }),
  outage("needs-node", "a node that was removed", withDns, (cluster, site) => {
    die(cluster);
    cluster.removeNode("alder");
    return () => forget(site, DNS);
  }),
  outage(
    "needs-node",
    "a data source",
    () => siteWith([{ text: block(STORES, 'node_name = "alder" # asked'), address: STORES, attributes: {} }]),
    (cluster, site) => {
      die(cluster);
      return () => edit(site, '"alder" # asked', '"birch"');
    },
  ),
  outage(
    "reads-placed-node",
    "",
    () => placedWith({ text: block("terraform_data.bootstrap", "triggers_replace = [local.nodes.vm]") }),
    die,
  ),
  {
    code: "node-in-maintenance",
    async provoke() {
      const [address, after] = [`${BPG_VM}.new`, { node_name: "alder", vm_id: 101 }];
      const resource_changes = [{ address, mode: "managed", type: BPG_VM, change: { actions: ["create"], after } }];
      const files = {
        "main.tf": block(address, 'node_name = "alder"\n  vm_id = 101'),
        "plan.json": JSON.stringify({ format_version: "1.2", planned_values: {}, resource_changes }),
      };
      const site = await estate({ files, guests: {} });
      site.cluster.setMaintenance("alder");
      const byHand = () => void site.cluster.setMaintenance("alder", false);
      return { site, argv: ["check", "--plan", "plan.json"], about: /would be created on alder/, byHand };
    },
  },
];
