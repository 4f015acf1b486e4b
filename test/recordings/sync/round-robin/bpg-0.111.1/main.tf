resource "proxmox_virtual_environment_vm" "vm" {
  name      = "guest-${count.index}"
  node_name = element(["alder", "cedar"], count.index)
  vm_id     = 101 + count.index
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
  count = 2
}
