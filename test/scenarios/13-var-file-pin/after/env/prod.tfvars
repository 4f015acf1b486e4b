size = 2
tfpx_pins = {
  # pinned by tfpx in place of "alder"
  "proxmox_vm_qemu.worker[1]" = "birch"
}
