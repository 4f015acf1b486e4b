variable "size" {
  type = number
}

resource "proxmox_vm_qemu" "worker" {
  count       = var.size
  target_node = "alder"
}
