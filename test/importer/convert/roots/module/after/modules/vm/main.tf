variable "name" {}
variable "node" {}
variable "memory" {}
variable "ipconfig" {}
variable "disks" {}

variable "template" {
  default = "vm-template"
}

resource "proxmox_virtual_environment_vm" "this" {
  name          = var.name
  node_name     = var.node
  migrate       = true
  scsi_hardware = "lsi"
  description   = "Managed by Terraform."
  on_boot       = false

  clone {
    vm_id     = local.templates[var.template][0].vm_id
    node_name = local.templates[var.template][0].node_name
  }

  memory {
    dedicated = var.memory
  }

  initialization {
    interface    = "ide2"
    datastore_id = "ceph"
    upgrade      = false

    ip_config {
      dynamic "ipv4" {
        for_each = regexall("ip=([^,]+)", var.ipconfig)
        content {
          address = ipv4.value[0]
          gateway = try(regex("gw=([^,]+)", var.ipconfig)[0], null)
        }
      }

      dynamic "ipv6" {
        for_each = regexall("ip6=([^,]+)", var.ipconfig)
        content {
          address = ipv6.value[0]
          gateway = try(regex("gw6=([^,]+)", var.ipconfig)[0], null)
        }
      }
    }
  }

  cpu {
    type = "host"
  }

  dynamic "disk" {
    for_each = var.disks
    content {
      interface    = disk.value.slot
      datastore_id = "ceph"
      size         = regex("^[0-9.]+", disk.value.size) * lookup({ K = 1 / 1048576, M = 1 / 1024, T = 1024 }, upper(regex("[A-Za-z]|$", disk.value.size)), 1)
      file_format  = "raw"
      replicate    = false
    }
  }

  network_device {
    model  = "virtio"
    bridge = "vmbr0"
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

output "vmid" {
  value = proxmox_virtual_environment_vm.this.vm_id
}
