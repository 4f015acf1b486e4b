module "pool" {
  source    = "../pool"
  count     = 2
  node      = "alder"
  tfpx_pins = lookup(var.tfpx_pins, "module.pool[${count.index}]", {})
}
