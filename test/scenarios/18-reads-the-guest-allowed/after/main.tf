resource "proxmox_virtual_environment_vm" "git" {
  node_name = "birch"
}

resource "terraform_data" "label" {
  input = "on ${proxmox_virtual_environment_vm.git.node_name}"
}
