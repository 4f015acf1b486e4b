variable "nodes" {
  default = ["alder", "birch", "cedar"]
}

resource "proxmox_vm_qemu" "worker" {
  count       = 3
  target_node = element(var.nodes, count.index)
}
