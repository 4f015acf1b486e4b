locals {
  names_on = { alder = ["db", "git"] }
  apps     = merge([for node, names in local.names_on : { for name in names : "${name}@${node}" => node }]...)
}

resource "proxmox_virtual_environment_vm" "app" {
  for_each  = local.apps
  node_name = lookup(local.tfpx_pins, "proxmox_virtual_environment_vm.app[${each.key}]", each.value)
}
