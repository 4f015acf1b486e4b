variable "nodes" {
  default = [{ name = "alder" }, { name = "birch" }]
}

resource "proxmox_vm_qemu" "worker" {
  count       = 2
  target_node = lookup(local.tfpx_pins, "proxmox_vm_qemu.worker[${count.index}]", var.nodes[count.index % length(var.nodes)].name)
}
