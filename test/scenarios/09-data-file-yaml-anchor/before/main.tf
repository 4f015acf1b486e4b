resource "proxmox_virtual_environment_vm" "app" {
  for_each  = { for row in yamldecode(file("apps.yaml")).apps : row.name => row }
  node_name = each.value.node
}
