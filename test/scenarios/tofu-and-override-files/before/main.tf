resource "proxmox_virtual_environment_vm" "git" {
  node_name = "cedar"
}
