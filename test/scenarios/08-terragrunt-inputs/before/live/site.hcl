locals {
  node = "alder"
}
