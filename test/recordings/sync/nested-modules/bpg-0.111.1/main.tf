module "site" {
  source   = "./site"
  for_each = toset(["east"])
}
