resource "proxmox_virtual_environment_vm" "vm" {
  name      = "vm"
  node_name = "alder"
  vm_id     = 101
  clone {
    vm_id     = 9002
    node_name = "birch"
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
    ignore_changes = [node_name]
  }
}
