locals {
  storage = { alder = "nvme", birch = "sata" }
  git     = { node = "alder" }
}

resource "proxmox_virtual_environment_vm" "git" {
  node_name = local.git.node

  disk {
    datastore_id = local.storage[local.git.node]
  }
}
