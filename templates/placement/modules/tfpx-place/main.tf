# Gives each existing guest the node that it is on, and each new one a node that is up. Needs tfpx on PATH.

terraform {
  required_version = ">= 1.5"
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
    wait_seconds       = var.wait_seconds
    warnings_key       = "tfpx:warnings"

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
  nodes = { for key, node in data.external.place.result : key => node if key != "tfpx:warnings" }

  remove_depends_on_and_unknown_inputs_from_this_module = { for key, node in local.nodes : key => node if node == "" }
}

# A check only warns. It stops no plan.
check "placement" {
  assert {
    condition     = length(data.external.place.result["tfpx:warnings"]) == 0
    error_message = data.external.place.result["tfpx:warnings"]
  }
}

output "nodes" {
  description = "The node of each guest, by its key."
  value       = tomap(local.nodes)
  depends_on  = [terraform_data.nodes_must_be_known_at_plan]
}
