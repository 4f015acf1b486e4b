resource "proxmox_virtual_environment_container" "ct" {
  node_name    = "alder"
  vm_id        = 201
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
    hostname = "web-old"
  }
  network_interface {
    name = "eth0"
  }
}
resource "proxmox_virtual_environment_container" "next" {
  node_name    = "alder"
  vm_id        = 202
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
    hostname = "web"
  }
  network_interface {
    name = "eth0"
  }
}
