# Pins hold resources where they were moved outside Terraform. `tfpx sync-nodes` keeps this file.

locals {
  tfpx_pins = {
    # pinned by tfpx in place of "alder"
    "proxmox_virtual_environment_vm.pair[0]" = sensitive("birch")
  }
}
