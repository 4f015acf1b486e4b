variable "node" {
  default   = "alder"
  sensitive = true
}
resource "proxmox_virtual_environment_container" "ct" {
  node_name    = var.node
  vm_id        = 101 + count.index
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
    hostname = "guest-${count.index}"
  }
  network_interface {
    name = "eth0"
  }
  count = 2
}
