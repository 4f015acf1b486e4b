module "site" {
  source    = "./site"
  for_each  = toset(["east", "west"])
  tfpx_pins = lookup(local.tfpx_pins, "module.site[${each.key}]", {})
}
