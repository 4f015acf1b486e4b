variable "node" {
  default   = "alder"
  sensitive = true
}

resource "proxmox_virtual_environment_vm" "git" {
  node_name = sensitive("birch")
}

resource "proxmox_virtual_environment_vm" "pair" {
  count     = 2
  node_name = lookup(local.tfpx_pins, "proxmox_virtual_environment_vm.pair[${count.index}]", var.node)
}
