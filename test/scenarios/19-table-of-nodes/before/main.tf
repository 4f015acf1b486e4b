locals {
  nodes = { alder = { name = "alder" }, birch = { name = "birch" } }
}

resource "proxmox_virtual_environment_vm" "git" {
  node_name = local.nodes.alder.name
}
