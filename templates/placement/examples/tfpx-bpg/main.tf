# VMs that start on any node that is up, and then stay wherever the cluster puts them.
# Set PROXMOX_VE_ENDPOINT and PROXMOX_VE_API_TOKEN first.

terraform {
  required_providers {
    proxmox = {
      source  = "bpg/proxmox"
      version = ">= 0.57"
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

resource "proxmox_virtual_environment_vm" "vm" {
  for_each = var.vms

  name      = each.key
  vm_id     = each.value.vmid
  node_name = module.place.nodes[each.key]

  clone {
    vm_id        = module.template.vmid
    node_name    = module.template.node
    datastore_id = var.storage
  }

  memory {
    dedicated = each.value.memory_mb
  }

  lifecycle {
    # Without this, moving the template replaces every VM that was cloned from it.
    ignore_changes = [clone]
  }
}
