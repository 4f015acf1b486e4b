variable "node" {
  type = string
}

resource "proxmox_virtual_environment_file" "user_data" {
  node_name    = var.node
  datastore_id = "nas"
}

resource "proxmox_virtual_environment_vm" "this" {
  node_name = lookup(var.tfpx_pins, "proxmox_virtual_environment_vm.this", var.node)

  initialization {
    user_data_file_id = proxmox_virtual_environment_file.user_data.id
  }
}
