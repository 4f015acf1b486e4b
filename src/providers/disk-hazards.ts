import { isDeepStrictEqual } from "node:util";
import { familyOf } from "../pve/drives.ts";
import type { ResourceChange } from "../terraform/plan.ts";
import { isBefore, type Version } from "./version.ts";

/** What an update in place does to one slot of a guest, beyond what its plan shows. */
export interface DiskHazards {
  /** A disk that has no block is detached: `always`, or only `if-read` into state by the refresh. */
  readonly detaches?: "always" | "if-read";
  /** A disk that is larger than its block says is detached, and an empty one takes its place. */
  readonly swapsIfLarger?: boolean;
  /** The block is sent as a request for a new volume, unless it names another storage. */
  readonly reallocates?: boolean;
  /** A new block is given whatever volume the plan has at its position in the list. */
  readonly attachesPlannedVolume?: boolean;
}

export function hazardsOf({ type, before, after }: ResourceChange, version: Version, slot: string): DiskHazards {
  const family = familyOf(slot);
  const isOnBus = ["ide", "sata", "scsi", "virtio"].includes(family);
  const changes = (argument: string): boolean => !isDeepStrictEqual(before?.[argument], after?.[argument]);
  switch (type) {
    case "proxmox_virtual_environment_vm":
      if (!isOnBus) return { reallocates: changes(family === "efidisk" ? "efi_disk" : "tpm_state") };
      if (!changes("disk")) return {};
      return { attachesPlannedVolume: true, ...(!isBefore(version, "0.97.0") && { detaches: "always" }) };
    case "proxmox_vm_qemu":
      return isOnBus && !isBefore(version, "3.0.0") ? { detaches: "always", swapsIfLarger: true } : {};
    case "proxmox_lxc":
      return family === "mp" ? { detaches: "if-read" } : {};
    case "proxmox_lxc_guest":
      return family === "mp" ? { detaches: "always", swapsIfLarger: true } : {};
    default:
      return {};
  }
}
