module "pool" {
  source = "../pool"
  count  = 2
  node   = "alder"
}
