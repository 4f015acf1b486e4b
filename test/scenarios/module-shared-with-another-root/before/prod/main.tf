module "git" {
  source = "../vm"
}
