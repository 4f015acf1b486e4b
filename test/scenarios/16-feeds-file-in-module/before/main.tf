module "git" {
  source = "./vm"
  node   = "alder"
}

module "db" {
  source = "./vm"
  node   = "alder"
}
