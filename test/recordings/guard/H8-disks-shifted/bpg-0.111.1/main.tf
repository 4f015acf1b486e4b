resource "proxmox_virtual_environment_vm" "vm" {
  name      = "vm"
  node_name = "alder"
  vm_id     = 101
  clone {
    vm_id     = 9000
    node_name = "alder"
  }
  dynamic "disk" {
    for_each = [8, 100]
    content {
      interface    = "scsi${disk.key}"
      datastore_id = "ceph"
      file_format  = "raw"
      size         = disk.value
    }
  }
  network_device {
    bridge = "vmbr0"
  }
}
