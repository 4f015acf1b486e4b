terraform {
  source = "../modules/vm"
}

generate "values" {
  path      = "unit.auto.tfvars"
  if_exists = "overwrite"
  contents  = <<-TFVARS
    token = "${run_cmd("pass", "pve")}"
    node  = "birch"
  TFVARS
}
