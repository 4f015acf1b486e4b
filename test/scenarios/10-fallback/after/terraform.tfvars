apps = {
  db = { node = "cedar" }
  git = {
    ram  = 2
    node = "birch"
  }
}
