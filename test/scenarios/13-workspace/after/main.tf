resource "proxmox_virtual_environment_vm" "git" {
  name      = "git-${terraform.workspace}"
  node_name = lookup(local.tfpx_pins, "${terraform.workspace}/proxmox_virtual_environment_vm.git", "alder")
}
