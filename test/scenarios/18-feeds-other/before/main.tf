locals {
  node = "alder"
}

resource "proxmox_lxc" "vpn" {
  target_node = local.node
}

resource "terraform_data" "tune" {
  triggers_replace = [local.node]
}
