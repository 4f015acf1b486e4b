apps = {
  db  = { node = "alder" }
  git = { node = "alder" }
}
