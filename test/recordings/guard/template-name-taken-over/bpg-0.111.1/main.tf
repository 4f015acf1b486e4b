data "proxmox_virtual_environment_vms" "template" {
  filter {
    name   = "name"
    values = ["vm-template"]
  }
}
resource "proxmox_virtual_environment_vm" "vm" {
  name      = "vm"
  node_name = "alder"
  vm_id     = 101
  clone {
    vm_id     = data.proxmox_virtual_environment_vms.template.vms[0].vm_id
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
