resource "proxmox_virtual_environment_vm" "app" {
  for_each  = { for row in yamldecode(file("${path.module}/apps.yaml")) : row.name => row }
  node_name = each.value.node
}
