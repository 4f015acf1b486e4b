resource "proxmox_virtual_environment_vm" "this" {
  node_name = "alder"
}
