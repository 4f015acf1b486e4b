import type { GuestDisks } from "../../pve/guest-disks.ts";
import { remember } from "../../support/collections.ts";
import type { JsonObject } from "../../terraform/state.ts";
import type { Version } from "../version.ts";
import { bpgContainerForms } from "./bpg-container-forms.ts";
import { bpgClonedVmForms, bpgVmForms } from "./bpg-forms.ts";
import { hasBlock, isObject } from "./declared.ts";
import type { DiskForm, DiskForms } from "./form.ts";
import { telmateContainerForms, telmateGuestContainerForms } from "./telmate-container-forms.ts";
import { telmateVmForms } from "./telmate-forms.ts";

function choose(
  type: string,
  version: Version,
  configured: JsonObject,
  stored: JsonObject,
  live: GuestDisks,
): DiskForms | undefined {
  // Of two forms, the configuration's counts, and with neither in it the one in state.
  const usesOver =
    (other: string) =>
    (block: string): boolean =>
      hasBlock(configured, block) || (!hasBlock(configured, other) && hasBlock(stored, block));
  switch (type) {
    case "proxmox_virtual_environment_vm":
      return bpgVmForms(version, stored);
    case "proxmox_virtual_environment_container":
      return bpgContainerForms(version, stored, live);
    case "proxmox_virtual_environment_cloned_vm":
    case "proxmox_cloned_vm":
      return bpgClonedVmForms((slot) => [configured, stored].some(({ disk }) => isObject(disk) && slot in disk));
    case "proxmox_vm_qemu":
      return telmateVmForms(version, usesOver("disks"), stored);
    case "proxmox_lxc":
      return telmateContainerForms(version, stored);
    case "proxmox_lxc_guest":
      return telmateGuestContainerForms(usesOver("mounts"));
    default:
      return undefined;
  }
}

/** How a resource writes its disks, given its attributes. Undefined for a type that has none. */
export function formsOf(
  type: string,
  version: Version,
  configured: JsonObject,
  stored: JsonObject,
  live: GuestDisks,
): DiskForms | undefined {
  const forms = choose(type, version, configured, stored, live);
  const known = new Map<string, DiskForm | undefined>();
  return forms && { ...forms, of: (slot) => remember(known, slot, () => forms.of(slot)) };
}
