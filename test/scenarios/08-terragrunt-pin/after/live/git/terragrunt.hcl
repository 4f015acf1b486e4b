include "root" {
  path = find_in_parent_folders("root.hcl")
}

inputs = {
  size = 2
  tfpx_pins = {
    # pinned by tfpx in place of "alder"
    "proxmox_virtual_environment_vm.this[1]" = "birch"
  }
}
