variable "node" {
  type = string
}

resource "proxmox_virtual_environment_vm" "this" {
  count     = 2
  node_name = var.node
}
