module "git" {
  source = "./vm"
}

module "db" {
  source = "./vm"
}
