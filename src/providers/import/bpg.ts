import { isBefore } from "../version.ts";
import { bpgContainer } from "./bpg-container.ts";
import { bpgVm } from "./bpg-vm.ts";
import type { Importer, ImportType } from "./importer.ts";
import { isGapless } from "./settings.ts";

/** The types on the plugin framework, whose `id` is a number. */
const frameworkVm: ImportType = {
  defaults: {},
  creationOnly: /^clone$/,
  identity: ({ vmid, node }) => ({ id: vmid, node_name: node }),
};

const FRAMEWORK_TYPES = [
  "proxmox_vm",
  "proxmox_virtual_environment_vm2",
  "proxmox_cloned_vm",
  "proxmox_virtual_environment_cloned_vm",
];

export const bpgImporter: Importer = {
  source: "bpg/proxmox",
  recommended: { version: "0.111.1", constraint: "~> 0.111.1" },
  writes: { qemu: bpgVm, lxc: bpgContainer },
  types: new Map<string, ImportType>([
    [bpgVm.name, bpgVm],
    [bpgContainer.name, bpgContainer],
    ...FRAMEWORK_TYPES.map((name) => [name, frameworkVm] as const),
  ]),
  // Before 0.108.0, an import left defaults unset, and the apply that set them restarted the VM.
  importId: ({ node, vmid }, version) => (isBefore(version, "0.108.0") ? undefined : `${node}/${vmid}`),
  settledByApply: /^(timeout_\w+|vm_id)$/,
  providerBlock: (endpoint, insecure) => ({ endpoint, insecure: insecure || undefined }),
  readingArguments: () => ({}),
  surprises: (type, config) =>
    type === bpgVm.name && !isGapless(config.numbered("net"))
      ? {
          message:
            "its network cards are numbered with a gap, which bpg's first update fills with new cards on vmbr0; no plan shows this",
          nextStep: "Before you change its block, renumber the cards in PVE from net0, and declare them.",
        }
      : undefined,
};
