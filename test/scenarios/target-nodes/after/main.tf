resource "proxmox_vm_qemu" "one" {
  target_nodes = ["cedar"]
}

resource "proxmox_vm_qemu" "outside" {
  target_nodes = ["alder", "birch", "cedar"]
}

resource "proxmox_vm_qemu" "inside" {
  target_nodes = ["alder", "cedar"]
}
