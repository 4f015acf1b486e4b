variable "apps" {
  type = map(any)
}

resource "proxmox_virtual_environment_vm" "alder" {
  for_each  = { for name, app in var.apps : name => app if app.node == "alder" }
  node_name = each.value.node
}

resource "proxmox_virtual_environment_vm" "birch" {
  for_each  = { for name, app in var.apps : name => app if app.node == "birch" }
  node_name = each.value.node
}
