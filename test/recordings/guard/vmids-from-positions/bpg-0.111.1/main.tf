locals {
  names = ["cache", "db", "web"]
}
resource "proxmox_virtual_environment_vm" "vm" {
  name      = each.key
  node_name = "alder"
  vm_id     = 101 + index(local.names, each.key)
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
  for_each = toset(local.names)
}
