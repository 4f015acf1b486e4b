guests = {
  db = {
    node   = "alder"
    memory = 4096
    ip     = "10.0.40.5"
    disks  = [{ slot = "scsi0", size = "16G" }, { slot = "scsi1", size = "1T" }]
  }
  cache = {
    node  = "birch"
    disks = [{ slot = "scsi0", size = "8G" }]
  }
}
