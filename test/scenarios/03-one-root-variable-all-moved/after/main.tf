variable "node" {
  default = "birch"
}

resource "proxmox_virtual_environment_vm" "git" {
  node_name = var.node
}

resource "proxmox_virtual_environment_vm" "db" {
  node_name = var.node
}
