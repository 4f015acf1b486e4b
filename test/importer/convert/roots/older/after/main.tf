variable "extra" {
  type    = list(string)
  default = ["4G"]
}

resource "proxmox_virtual_environment_vm" "app" {
  name          = "app"
  node_name     = "alder"
  migrate       = true
  scsi_hardware = "lsi"
  on_boot       = false

  clone {
    vm_id     = local.templates["vm-template"][0].vm_id
    node_name = local.templates["vm-template"][0].node_name
  }

  agent {
    enabled = true
  }

  cpu {
    type = "kvm64"
  }

  startup {
    order    = 1
    up_delay = 10
  }

  initialization {
    datastore_id = "ceph"

    ip_config {
      ipv4 {
        address = "dhcp"
      }
    }
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
    ssd          = true
    discard      = "on"
  }

  dynamic "disk" {
    for_each = var.extra
    content {
      interface    = "scsi${disk.key + 1}"
      datastore_id = "ceph"
      size         = tonumber(trimsuffix(disk.value, "G"))
      backup       = false
    }
  }

  network_device {
    model  = "virtio"
    bridge = "vmbr0"
  }

  memory {
    dedicated = 512
  }

  lifecycle {
    ignore_changes = [clone]
  }
}

# Finds the templates by name, since a clone block takes a VMID.
data "proxmox_virtual_environment_vms" "templates" {
  filter {
    name   = "template"
    values = [true]
  }
}

locals {
  templates = { for template in data.proxmox_virtual_environment_vms.templates.vms : template.name => template... }
}

resource "proxmox_virtual_environment_vm" "installer" {
  name          = "installer"
  node_name     = "birch"
  migrate       = true
  scsi_hardware = "lsi"
  on_boot       = false

  cdrom {
    interface = "ide2"
    file_id   = "local:iso/debian.iso"
  }

  disk {
    interface    = "virtio0"
    datastore_id = "ceph"
    size         = 4
  }

  cpu {
    type = "host"
  }

  memory {
    dedicated = 512
  }

  lifecycle {
    ignore_changes = [operating_system]
  }
}

resource "proxmox_virtual_environment_container" "cache" {
  node_name     = "alder"
  start_on_boot = true
  started       = false

  initialization {
    hostname = "cache"

    user_account {
      keys = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHMKfc0FrtDbi3y/2k0tx6v5vSwFM3mPz1yYhrEHkFkr ann@example"]
    }

    dns {
      servers = ["10.0.0.1"]
    }

    ip_config {
      ipv4 {
        address = "dhcp"
      }
    }
  }

  operating_system {
    template_file_id = "local:vztmpl/debian-12.tar.zst"
    type             = "debian"
  }

  memory {
    swap = 256
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  network_interface {
    name   = "eth0"
    bridge = "vmbr0"
  }

  cpu {
    units = 1024
  }
}

output "app" {
  value = [try([for ip in flatten(proxmox_virtual_environment_vm.app.ipv4_addresses) : ip if !can(regex("^(127|169.254)", ip))][0], ""), proxmox_virtual_environment_vm.app.network_device[0].mac_address, "${proxmox_virtual_environment_vm.app.disk[0].size}G"]
}
