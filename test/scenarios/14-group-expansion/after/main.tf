locals {
  tiers = { web = { replicas = 2, node = "alder" } }
  members = flatten([for tier, spec in local.tiers : [
    for number in range(spec.replicas) : { name = "${tier}${number}", node = spec.node }
  ]])
}

resource "proxmox_virtual_environment_vm" "app" {
  for_each  = { for member in local.members : member.name => member }
  node_name = lookup(local.tfpx_pins, "proxmox_virtual_environment_vm.app[${each.key}]", each.value.node)
}
