resource "proxmox_virtual_environment_download_file" "image" {
  node_name    = "birch"
  datastore_id = "nas"
  content_type = "vztmpl"
  url          = "https://images.invalid/debian.tar.zst"
}
resource "proxmox_virtual_environment_container" "ct" {
  node_name    = "birch"
  vm_id        = 201
  unprivileged = true
  operating_system {
    template_file_id = proxmox_virtual_environment_download_file.image.id
    type             = "debian"
  }
  disk {
    datastore_id = "ceph"
    size         = 8
  }
  initialization {
    hostname = "ct"
  }
  network_interface {
    name = "eth0"
  }
}
