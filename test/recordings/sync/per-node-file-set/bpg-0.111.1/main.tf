locals {
  cts = { a = { id = 101, node = "alder" }, b = { id = 102, node = "alder" } }
}
resource "proxmox_virtual_environment_download_file" "os" {
  for_each     = toset(values(local.cts)[*].node)
  node_name    = each.key
  datastore_id = "local"
  content_type = "vztmpl"
  url          = "https://images.invalid/debian-12.tar.zst"
}
resource "proxmox_virtual_environment_container" "ct" {
  node_name    = each.value.node
  vm_id        = each.value.id
  unprivileged = true
  operating_system {
    template_file_id = proxmox_virtual_environment_download_file.os[each.value.node].id
    type             = "debian"
  }
  disk {
    datastore_id = "ceph"
    size         = 8
  }
  initialization {
    hostname = each.key
  }
  network_interface {
    name = "eth0"
  }
  for_each = local.cts
}
