resource "proxmox_virtual_environment_vm" "this" {
  node_name = lookup(var.tfpx_pins, "proxmox_virtual_environment_vm.this", "alder")
}
