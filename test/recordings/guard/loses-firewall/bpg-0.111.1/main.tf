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
}
resource "proxmox_virtual_environment_firewall_options" "vm" {
  node_name = proxmox_virtual_environment_vm.vm.node_name
  vm_id     = proxmox_virtual_environment_vm.vm.vm_id
  enabled   = true
}
