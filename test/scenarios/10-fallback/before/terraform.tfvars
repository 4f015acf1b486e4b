apps = {
  db = {}
  git = {
    ram = 2
  }
}
