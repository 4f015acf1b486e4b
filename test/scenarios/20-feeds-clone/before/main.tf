variable "node" {
  default = "alder"
}

resource "proxmox_virtual_environment_vm" "git" {
  node_name = var.node

  clone {
    node_name = var.node
    vm_id     = 9000
  }
}
