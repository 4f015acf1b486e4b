import { CONVERT } from "../importer/convert/roots.ts";
import { liveRoot, requirementsOf, TELMATE, TEMPLATES, vmResource } from "../providers-live/support/index.ts";
import { estate } from "../support/estate.ts";
import { writeTree } from "../support/tree.ts";

const A = "proxmox_vm_qemu.a";
const argv = [...CONVERT, "--dry-run"];
const main = (extra) => ({
  "main.tf": requirementsOf(TELMATE) + vmResource(TELMATE, { label: "a", vmid: 100, extra }),
});
const siteWith = (extra, templates = TEMPLATES) =>
  estate({ files: main(extra), guests: { [A]: { node: "alder", name: "a" } }, cluster: { guests: templates } });

export const cases = [
  {
    code: "not-convertible",
    name: "an argument",
    async provoke() {
      const site = await siteWith("smbios {}");
      return { site, argv, byHand: () => writeTree(site.cwd, main()) };
    },
  },
  {
    code: "not-convertible",
    name: "a template that is gone",
    async provoke() {
      const site = await siteWith(undefined, []);
      return { site, argv, byHand: () => void site.cluster.addGuest(TEMPLATES[0]) };
    },
  },
  {
    code: "convert-would-change",
    name: "another node",
    async provoke() {
      const site = await siteWith();
      site.move({ [A]: "birch" });
      return { site, argv };
    },
  },
  {
    code: "convert-would-change",
    name: "a setting changed on the cluster",
    provider: TELMATE,
    async provoke(context, provider) {
      const site = await liveRoot(context, provider, { files: main() });
      await site.apply();
      await site.cluster.gui.set(100, { memory: 4096 });
      return { site, argv };
    },
  },
];
