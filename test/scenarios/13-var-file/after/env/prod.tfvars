apps = {
  db  = { node = "alder" }
  git = { node = "birch" }
}
