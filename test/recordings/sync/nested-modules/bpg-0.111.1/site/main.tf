module "pool" {
  source = "../pool"
  count  = 1
}
