import { listed } from "../../support/text.ts";
import { isBefore } from "../version.ts";
import type { Importer, ImportType } from "./importer.ts";
import type { Settings } from "./settings.ts";
import { telmateContainer } from "./telmate-container.ts";
import { hasUnseenAgent, telmateVm } from "./telmate-vm.ts";

const lxcGuest: ImportType = {
  defaults: { "": { automatic_reboot: true, automatic_reboot_severity: "error" } },
  creationOnly: /^(clone\[|template\[|password$|ssh_public_keys?$)/,
  nodeList: "target_nodes",
  identity: telmateContainer.identity,
};

function surprises(type: string, config: Settings): { message: string; nextStep: string } | undefined {
  if (type !== telmateVm.name) return undefined;
  const effects = [
    "restarts it if it is running",
    ...(config.has("balloon") ? [] : ["turns ballooning off (balloon=0)"]),
    ...(config.has("cpu") ? [] : ["sets the CPU type to host"]),
    ...(hasUnseenAgent(config) ? ["turns its guest agent off, unless you first set `agent: 1` in PVE"] : []),
    ...(config.has("cipassword") ? ["deletes its cloud-init password unless the block has cipassword"] : []),
  ];
  return {
    message: `Telmate's first update, even of a tag, ${listed(effects, effects.length)}; no plan shows this`,
    nextStep: "Make that first change in a maintenance window, and first add to the block what must stay.",
  };
}

export const telmateImporter: Importer = {
  source: "telmate/proxmox",
  // A release candidate is chosen only by an exact version.
  recommended: { version: "3.0.2-rc07", constraint: "3.0.2-rc07" },
  writes: { qemu: telmateVm, lxc: telmateContainer },
  types: new Map<string, ImportType>([
    [telmateVm.name, telmateVm],
    [telmateContainer.name, telmateContainer],
    ["proxmox_lxc_guest", lxcGuest],
  ]),
  // The update that follows an `import` block restarts a VM, and puts a blank volume in a container's mount point.
  importId: () => undefined,
  providerBlock: (endpoint, insecure) => ({
    pm_api_url: `${endpoint}/api2/json`,
    pm_tls_insecure: insecure || undefined,
  }),
  readingArguments: (version) => (isBefore(version, "3.0.2-rc01") ? {} : { pm_minimum_permission_check: false }),
  surprises,
};
