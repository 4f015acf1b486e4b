resource "proxmox_virtual_environment_vm2" "next" {
  node_name = "alder"
  id        = 302
  name      = "next"
}
resource "proxmox_cloned_vm" "cloned" {
  node_name = "alder"
  id        = 301
  name      = "cloned"
  clone = {
    source_vm_id     = 9000
    source_node_name = "alder"
  }
}
