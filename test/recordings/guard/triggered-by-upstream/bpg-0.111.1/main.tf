resource "proxmox_virtual_environment_download_file" "image" {
  node_name    = "alder"
  datastore_id = "nas"
  content_type = "vztmpl"
  url          = "https://images.invalid/debian.tar.zst"
}
resource "proxmox_virtual_environment_vm" "vm" {
  name      = "vm"
  node_name = "alder"
  vm_id     = 101
  clone {
    vm_id     = 9000
    node_name = "alder"
  }
  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    file_format  = "raw"
    size         = 8
  }
  network_device {
    bridge = "vmbr0"
  }
  lifecycle {
    replace_triggered_by = [proxmox_virtual_environment_download_file.image]
  }
}
