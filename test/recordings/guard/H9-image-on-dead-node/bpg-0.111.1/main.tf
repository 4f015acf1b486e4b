resource "proxmox_virtual_environment_download_file" "image" {
  for_each     = toset(["alder", "birch"])
  node_name    = each.key
  datastore_id = "local"
  content_type = "iso"
  url          = "https://images.invalid/debian.img"
}
resource "proxmox_virtual_environment_vm" "vm" {
  name      = "vm"
  node_name = "birch"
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
  cdrom {
    file_id = proxmox_virtual_environment_download_file.image["alder"].id
  }
}
resource "terraform_data" "bootstrap" {
  lifecycle {
    replace_triggered_by = [proxmox_virtual_environment_vm.vm]
  }
}
