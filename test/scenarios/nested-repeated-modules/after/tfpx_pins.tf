# Pins hold resources where they were moved outside Terraform. `tfpx sync-nodes` keeps this file.

locals {
  tfpx_pins = {
    "module.site[west]" = {
      "module.pool[1]" = {
        # pinned by tfpx in place of "alder"
        "proxmox_virtual_environment_vm.this[0]" = "birch"
      }
    }
  }
}
