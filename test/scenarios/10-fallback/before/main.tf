variable "apps" {
  type = map(object({ node = optional(string), ram = optional(number) }))
}

variable "usual" {
  default = "alder"
}

resource "proxmox_virtual_environment_vm" "app" {
  for_each  = var.apps
  node_name = coalesce(each.value.node, var.usual)
}
