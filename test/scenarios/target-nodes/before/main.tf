resource "proxmox_vm_qemu" "one" {
  target_nodes = ["alder"]
}

resource "proxmox_vm_qemu" "outside" {
  target_nodes = ["alder", "birch"]
}

resource "proxmox_vm_qemu" "inside" {
  target_nodes = ["alder", "cedar"]
}
