locals {
  names = ["b"]
}
resource "proxmox_virtual_environment_vm" "web" {
  name      = local.names[count.index]
  node_name = "alder"
  vm_id     = null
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
  count = length(local.names)
}
moved {
  from = proxmox_virtual_environment_vm.vm
  to   = proxmox_virtual_environment_vm.web
}
