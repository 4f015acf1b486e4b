variable "node" {
  type = string
}

resource "proxmox_virtual_environment_vm" "this" {
  count     = 2
  node_name = lookup(var.tfpx_pins, "proxmox_virtual_environment_vm.this[${count.index}]", var.node)
}
