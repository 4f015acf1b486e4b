variable "apps" {
  type = map(object({ ram = optional(number) }))
}

variable "usual" {
  default = "alder"
}

resource "proxmox_virtual_environment_vm" "app" {
  for_each  = var.apps
  node_name = lookup(local.tfpx_pins, "proxmox_virtual_environment_vm.app[${each.key}]", try(each.value.node, var.usual))
}
