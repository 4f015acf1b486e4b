variable "node" {
  default = "alder"
}
resource "proxmox_virtual_environment_download_file" "os" {

  node_name    = var.node
  datastore_id = "nas"
  content_type = "vztmpl"
  url          = "https://images.invalid/debian-12.tar.zst"
}
resource "proxmox_virtual_environment_container" "ct" {
  node_name    = var.node
  vm_id        = 201
  unprivileged = true
  operating_system {
    template_file_id = proxmox_virtual_environment_download_file.os.id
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
