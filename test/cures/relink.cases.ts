import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { estate } from "../support/estate.ts";

const A = "proxmox_vm_qemu.a";

const UPGRADED = `terraform {
  required_providers {
    proxmox = { source = "telmate/proxmox", version = "3.0.2-rc07" }
  }
}
resource "proxmox_vm_qemu" "a" {
  name        = "guest-0"
  target_node = "alder"
  clone       = "vm-template"
  cpu {
    type = "host"
  }
}
`;

/** State as Telmate 2.9.14 wrote it, where `cpu` is text. */
async function upgraded(argv, rest) {
  const guests = { [A]: { node: "alder", attributes: { cpu: "host", clone: "vm-template", disk: [] } } };
  const site = await estate({ files: { "main.tf": UPGRADED }, guests });
  const afterwards = () => expect(site.stored("a")).toMatchObject({ cpu: [{ type: "host" }], clone: "vm-template" });
  return { site, argv, afterwards, ...rest };
}

export const cases = [
  { code: "state-unreadable", provoke: () => upgraded(["status"]) },
  { code: "state-unreadable", name: "in check", provoke: () => upgraded(["check", "--require-cluster"]) },
  {
    code: "state-unreadable",
    name: "without its block",
    async provoke() {
      const world = await upgraded(["status"]);
      const write = (text) => writeFileSync(join(world.site.cwd, "main.tf"), text);
      write(UPGRADED.slice(0, UPGRADED.indexOf("resource")));
      return { ...world, byHand: () => write(UPGRADED) };
    },
  },
  { code: "state", name: "of an older provider", provoke: () => upgraded(["doctor"], { about: /older provider/ }) },
];
