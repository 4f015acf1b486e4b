variable "apps" {
  type = map(any)
}

resource "proxmox_virtual_environment_download_file" "image" {
  for_each  = toset(values(var.apps)[*].node)
  node_name = each.key
}

resource "proxmox_virtual_environment_vm" "app" {
  for_each  = var.apps
  node_name = lookup(local.tfpx_pins, "proxmox_virtual_environment_vm.app[${each.key}]", each.value.node)

  disk {
    file_id = proxmox_virtual_environment_download_file.image[each.value.node].id
  }
}
