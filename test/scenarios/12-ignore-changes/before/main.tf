resource "proxmox_lxc" "dns" {
  target_node = "alder"

  lifecycle {
    ignore_changes = [target_node]
  }
}
