resource "proxmox_virtual_environment_vm" "app" {
  for_each  = { for row in jsondecode(file("apps.json")) : row.name => row }
  node_name = each.value.node
}
