resource "proxmox_virtual_environment_vm" "app" {
  for_each  = { for row in csvdecode(file("apps.csv")) : row.name => row }
  node_name = each.value.node
}
