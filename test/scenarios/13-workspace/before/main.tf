resource "proxmox_virtual_environment_vm" "git" {
  name      = "git-${terraform.workspace}"
  node_name = "alder"
}
