variable "node" {
  type = string
}

variable "size" {
  type = number
}

resource "proxmox_virtual_environment_vm" "this" {
  count     = var.size
  node_name = var.node
}
