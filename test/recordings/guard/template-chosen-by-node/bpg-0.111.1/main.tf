locals {
  node      = "birch"
  templates = { alder = 9000, birch = 9002 }
}
resource "proxmox_virtual_environment_vm" "vm" {
  name      = "vm"
  node_name = local.node
  vm_id     = 101
  clone {
    vm_id     = local.templates[local.node]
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
}
