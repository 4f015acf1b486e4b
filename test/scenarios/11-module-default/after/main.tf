module "git" {
  source = "./vm"
  node   = "birch"
}

module "db" {
  source = "./vm"
}
