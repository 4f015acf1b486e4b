# VMs that start on any node that is up, and then stay wherever the cluster puts them.
# Set PM_API_URL, PM_API_TOKEN_ID and PM_API_TOKEN_SECRET first.

terraform {
  required_providers {
    proxmox = {
      source  = "telmate/proxmox"
      version = "3.0.2-rc07"
    }
  }
}

variable "vms" {
  type = map(object({ vmid = number, memory_mb = number, spread = optional(string) }))
  default = {
    web-1 = { vmid = 101, memory_mb = 2048, spread = "web" }
    web-2 = { vmid = 102, memory_mb = 2048, spread = "web" }
    db    = { vmid = 103, memory_mb = 8192 }
  }
}

variable "template_vmid" {
  description = "A VM template whose disks are on shared storage, so that it can be cloned to any node."
  type        = number
  default     = 9000
}

variable "storage" {
  description = "A shared storage."
  type        = string
  default     = "ceph"
}

module "place" {
  source  = "../../modules/tfpx-place"
  guests  = var.vms
  storage = var.storage
}

module "template" {
  source = "../../modules/tfpx-locate"
  vmid   = var.template_vmid
}

resource "proxmox_vm_qemu" "vm" {
  for_each = var.vms

  name        = each.key
  vmid        = each.value.vmid
  target_node = module.place.nodes[each.key]
  clone_id    = module.template.vmid
  memory      = each.value.memory_mb
  scsihw      = "virtio-scsi-single"

  cpu {
    cores = 1
  }

  disks {
    scsi {
      scsi0 {
        disk {
          storage = var.storage
          size    = "8G"
        }
      }
    }
  }

  network {
    id     = 0
    model  = "virtio"
    bridge = "vmbr0"
  }

  # The provider plans a change for ever if this block is absent.
  startup_shutdown {}

  lifecycle {
    # Without this, a new template replaces every VM that was cloned from the old one.
    ignore_changes = [clone_id]
  }
}
