variable "rack" {
  default = 1
}

resource "proxmox_vm_qemu" "git" {
  target_node = "pve02"
}
