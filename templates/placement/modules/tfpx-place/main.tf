# Gives each existing guest the node that it is on, and each new one a node that is up. Needs tfpx on PATH.

terraform {
  required_version = ">= 1.4"
  required_providers {
    external = {
      source  = "hashicorp/external"
      version = ">= 2.2"
    }
  }
}

data "external" "place" {
  program = ["tfpx", "external", "place"]
  query = {
    guests             = jsonencode(var.guests)
    candidates         = var.candidates == null ? null : jsonencode(var.candidates)
    group              = var.group
    storage            = var.storage
    min_free_memory_mb = var.min_free_memory_mb

    endpoint    = var.cluster.endpoints == null ? null : jsonencode(var.cluster.endpoints)
    insecure    = var.cluster.insecure
    ca_file     = var.cluster.ca_file
    fingerprint = var.cluster.fingerprints == null ? null : jsonencode(var.cluster.fingerprints)
  }
}

# A read that is put off until apply leaves every node unknown, and the plan would replace the guests.
# This never has an instance; it is here because an unknown for_each stops that plan.
resource "terraform_data" "nodes_must_be_known_at_plan" {
  for_each = local.remove_depends_on_and_unknown_inputs_from_this_module
}

locals {
  remove_depends_on_and_unknown_inputs_from_this_module = {
    for key, node in data.external.place.result : key => node if node == ""
  }
}

output "nodes" {
  description = "The node of each guest, by its key."
  value       = data.external.place.result
  depends_on  = [terraform_data.nodes_must_be_known_at_plan]
}
