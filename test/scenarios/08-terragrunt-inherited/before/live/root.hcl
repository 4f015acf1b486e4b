terraform {
  source = "../../modules/vm"
}

inputs = {
  node = "alder"
}
