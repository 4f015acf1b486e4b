import { expect } from "vitest";
import { temporaryTree } from "../../support/tree.ts";

const vm = (name) =>
  `resource "proxmox_virtual_environment_vm" "${name}" {\n  node_name = "alder"\n  vm_id     = 101\n}\n`;

export const scenes = {
  finding: { start: () => ({ cwd: temporaryTree({ "main.tf": `${vm("web")}\n${vm("db")}` }), env: {} }) },
  silenced: {
    start: () => ({ cwd: temporaryTree(), env: {} }),
    async afterwards(_site, run) {
      expect((await run("sed 1d main.tf > next && mv next main.tf && tfpx check --offline")).output).toContain(
        "clone-source-node",
      );
    },
  },
};
