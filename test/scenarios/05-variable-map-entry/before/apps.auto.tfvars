apps = {
  db  = { node = "alder", password = "s3cr3t-db" }
  git = { node = "alder", password = "s3cr3t-git" }
}
