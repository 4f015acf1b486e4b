locals {
  nodes = ["alder", "birch", "alder"]
}

resource "proxmox_vm_qemu" "worker" {
  count       = length(local.nodes)
  target_node = local.nodes[count.index]
}
