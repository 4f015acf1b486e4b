variable "node" {
  type = string
}

variable "size" {
  type = number
}

resource "proxmox_virtual_environment_vm" "this" {
  count     = var.size
  node_name = lookup(var.tfpx_pins, "proxmox_virtual_environment_vm.this[${count.index}]", var.node)
}
