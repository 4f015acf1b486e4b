module "git" {
  source    = "./vm"
  node      = "alder"
  tfpx_pins = lookup(local.tfpx_pins, "module.git", {})
}

module "db" {
  source = "./vm"
  node   = "alder"
}
