locals {
  site = read_terragrunt_config(find_in_parent_folders("site.hcl"))
}

terraform {
  source = "../../modules/vm"
}

inputs = {
  node = "birch"
}
