variable "node" {
  default = "alder"
}

resource "proxmox_virtual_environment_vm" "git" {
  node_name = "birch"
}

resource "proxmox_virtual_environment_vm" "db" {
  node_name = var.node
}
