import { estate } from "../../support/estate.ts";

export const scenes = {
  failover: {
    async start() {
      const site = await estate({
        files: { "main.tf": 'resource "proxmox_virtual_environment_vm" "web" {\n  node_name = "alder"\n}\n' },
        guests: { "proxmox_virtual_environment_vm.web": { node: "alder", vmid: 101, name: "web" } },
      });
      site.cluster.failOver("alder", { to: "birch" });
      return site;
    },
  },
};
