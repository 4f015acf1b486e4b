locals {
  nodes = ["alder", "birch", "cedar"]
}

resource "proxmox_vm_qemu" "worker" {
  count       = length(local.nodes)
  target_node = local.nodes[count.index]
}
