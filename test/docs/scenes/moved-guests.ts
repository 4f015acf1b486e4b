import { BPG } from "../../providers-live/support/providers.ts";
import { estate } from "../../support/estate.ts";
import { BPG_VM } from "../../support/states.ts";
import { commitAll, edit, example, failOver, mustRun } from "../example.ts";

const migrate = (vmid, node) => (site) => void site.cluster.move(vmid, node);

const REPLICATED = `locals {
  node    = "alder"
  replica = "birch"
}

resource "${BPG_VM}" "db" {
  node_name = local.node
}

resource "proxmox_virtual_environment_firewall_options" "db" {
  node_name = local.node
  vm_id     = 100
}

resource "proxmox_replication" "db" {
  id     = "100-0"
  target = local.replica
}
`;

export const scenes = {
  plan: { provider: BPG, start: example(migrate(101, "birch")) },
  failover: { needs: ["git"], start: example(failOver), steps: { commitAll }, endsEmpty: true },
  conflict: {
    start: example((site) => {
      edit(site, '"alder"', '"cedar"');
      site.cluster.move(101, "birch");
    }),
    endsEmpty: true,
  },
  reader: { start: example(migrate(101, "birch")) },
  pin: { start: example(migrate(111, "cedar")), steps: { back: migrate(111, "birch") }, endsEmpty: true },
  floating: { start: example(), steps: { move: migrate(101, "birch") }, endsEmpty: true },
  importing: {
    start: example(),
    steps: {
      async importAndMove({ cluster }, run) {
        await mustRun(run, "tfpx import --vmid 150");
        cluster.move(150, "birch");
      },
    },
  },
  firewall: {
    async start() {
      const resources = [
        { address: "proxmox_virtual_environment_firewall_options.db", attributes: { node_name: "alder", vm_id: 100 } },
        { address: "proxmox_replication.db", attributes: { id: "100-0", target: "birch" } },
      ];
      const site = await estate({ files: { "main.tf": REPLICATED }, guests: { [`${BPG_VM}.db`]: "alder" }, resources });
      site.cluster.addReplication({ vmid: 100, target: "birch" });
      failOver(site);
      return site;
    },
  },
};
