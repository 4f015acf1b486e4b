locals {
  public  = [{ name = "proxy", node = "alder" }]
  private = [{ name = "db", node = "alder" }, { name = "git", node = "birch" }]
  by_name = { for app in concat(local.public, local.private) : app.name => merge({ memory = 512 }, app) }
}

resource "proxmox_virtual_environment_vm" "app" {
  for_each  = local.by_name
  node_name = each.value.node
}
