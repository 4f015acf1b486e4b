variable "node" {
  default = "alder"
}
variable "cts" {
  type = map(object({ id = number, node = optional(string) }))
}
resource "proxmox_virtual_environment_container" "ct" {
  node_name    = coalesce(each.value.node, var.node)
  vm_id        = each.value.id
  unprivileged = true
  operating_system {
    template_file_id = "local:vztmpl/debian-12.tar.zst"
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
  for_each = var.cts
}
