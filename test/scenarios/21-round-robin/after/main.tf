variable "nodes" {
  default = ["alder", "birch", "cedar"]
}

resource "proxmox_vm_qemu" "worker" {
  count       = 3
  target_node = lookup(local.tfpx_pins, "proxmox_vm_qemu.worker[${count.index}]", element(var.nodes, count.index))
}
