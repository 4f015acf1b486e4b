apps = {
  db  = { node = "alder", password = "s3cr3t-db" }
  git = { node = "birch", password = "s3cr3t-git" }
}
