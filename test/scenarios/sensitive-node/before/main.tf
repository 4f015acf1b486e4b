variable "node" {
  default   = "alder"
  sensitive = true
}

resource "proxmox_virtual_environment_vm" "git" {
  node_name = var.node
}

resource "proxmox_virtual_environment_vm" "pair" {
  count     = 2
  node_name = var.node
}
