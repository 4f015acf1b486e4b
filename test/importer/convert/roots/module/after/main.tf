variable "guests" {
  type = map(object({
    node   = string
    memory = optional(number, 1024)
    ip     = optional(string)
    disks  = list(object({ slot = string, size = string }))
  }))
}

module "vm" {
  source   = "./modules/vm"
  for_each = var.guests

  name     = each.key
  node     = each.value.node
  memory   = each.value.memory
  ipconfig = each.value.ip == null ? "ip=dhcp" : "ip=${each.value.ip}/24,gw=10.0.40.1"
  disks    = each.value.disks
}

output "vmids" {
  value = { for name, vm in module.vm : name => vm.vmid }
}
