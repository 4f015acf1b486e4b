resource "proxmox_vm_qemu" "git" {
  name        = "git" # in DNS
  target_node = "ash" # beside the UPS
}
