import { BPG, liveRoot, vmAddress, vmResource } from "../../providers-live/support/index.ts";
import { estate } from "../../support/estate.ts";

/** State has the guest on alder, and it has moved to birch. */
async function moved(configured) {
  const site = await estate({
    files: { "main.tf": `resource "proxmox_virtual_environment_vm" "web" {\n  node_name = "${configured}"\n}\n` },
    guests: { "proxmox_virtual_environment_vm.web": { node: "alder", vmid: 101, name: "web" } },
  });
  site.cluster.move(101, "birch");
  return site;
}

export const scenes = {
  moved: { start: () => moved("alder") },
  conflict: { start: () => moved("cedar") },
  verified: {
    provider: BPG,
    async start(context, provider) {
      const guest = vmResource(provider, { extra: "lifecycle {\n    ignore_changes = [node_name]\n  }" });
      const reader = `resource "terraform_data" "setup" {\n  triggers_replace = ${vmAddress(provider)}.node_name\n}\n`;
      const root = await liveRoot(context, provider, { files: { "main.tf": guest + reader } });
      await root.apply();
      root.cluster.move(101, "birch");
      return root;
    },
  },
};
