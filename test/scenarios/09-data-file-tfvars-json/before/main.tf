variable "apps" {
  type = map(any)
}

resource "proxmox_virtual_environment_vm" "app" {
  for_each  = var.apps
  node_name = each.value.node
}
