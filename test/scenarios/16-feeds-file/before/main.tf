variable "node" {
  default = "alder"
}

resource "proxmox_virtual_environment_file" "user_data" {
  node_name    = var.node
  datastore_id = "nas"
}

resource "proxmox_virtual_environment_vm" "this" {
  node_name = var.node

  initialization {
    user_data_file_id = proxmox_virtual_environment_file.user_data.id
  }
}
