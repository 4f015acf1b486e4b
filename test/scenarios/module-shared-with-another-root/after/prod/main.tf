module "git" {
  source    = "../vm"
  tfpx_pins = lookup(local.tfpx_pins, "module.git", {})
}
