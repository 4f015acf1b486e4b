# Finds a clone source on whichever node has it. Needs tfpx on PATH.
# The answer changes when the source moves, so a guest that uses it must ignore changes to its clone settings.

terraform {
  required_version = ">= 1.4"
  required_providers {
    external = {
      source  = "hashicorp/external"
      version = ">= 2.2"
    }
  }
}

data "external" "locate" {
  program = ["tfpx", "external", "locate"]
  query = {
    vmid        = var.vmid
    name        = var.name
    tag         = var.tag
    template    = var.template
    prefer_node = var.prefer_node

    endpoint    = var.cluster.endpoints == null ? null : jsonencode(var.cluster.endpoints)
    insecure    = var.cluster.insecure
    ca_file     = var.cluster.ca_file
    fingerprint = var.cluster.fingerprints == null ? null : jsonencode(var.cluster.fingerprints)
  }
}

output "vmid" {
  description = "The source's VMID."
  value       = tonumber(data.external.locate.result.vmid)
}

output "node" {
  description = "The node that has the source."
  value       = data.external.locate.result.node
}

output "name" {
  description = "The source's name. Empty once its node has been down for five minutes."
  value       = data.external.locate.result.name
}

output "type" {
  description = "qemu or lxc."
  value       = data.external.locate.result.type
}
