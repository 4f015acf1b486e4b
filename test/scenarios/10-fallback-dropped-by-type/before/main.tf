variable "apps" {
  type = map(object({ ram = optional(number) }))
}

variable "usual" {
  default = "alder"
}

resource "proxmox_virtual_environment_vm" "app" {
  for_each  = var.apps
  node_name = try(each.value.node, var.usual)
}
