resource "proxmox_vm_qemu" "worker" {
  count       = 3
  target_node = "alder"
}
