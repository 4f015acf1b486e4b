variable "node" {
  default = "changeme"
}

variable "token" {
  type = string
}

resource "proxmox_virtual_environment_vm" "git" {
  node_name = var.node
}
