data "terraform_remote_state" "images" {
  backend = "local"
  config  = { path = "images.json" }
}
resource "proxmox_virtual_environment_vm" "vm" {
  name      = "vm"
  node_name = "alder"
  vm_id     = 101
  clone {
    vm_id     = data.terraform_remote_state.images.outputs.template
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
