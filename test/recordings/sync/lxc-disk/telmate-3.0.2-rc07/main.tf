resource "proxmox_lxc" "ct" {
  hostname     = "ct"
  target_node  = "alder"
  vmid         = 201
  ostemplate   = "local:vztmpl/debian-12.tar.zst"
  unprivileged = true
  cores        = 1
  start        = true
  rootfs {
    storage = "ceph"
    size    = "8G"
  }
  network {
    name   = "eth0"
    bridge = "vmbr0"
    ip     = "dhcp"
  }
  lifecycle {
    ignore_changes = [mountpoint]
  }
}

resource "proxmox_lxc_disk" "data" {
  container = proxmox_lxc.ct.id
  slot      = 0
  storage   = "ceph"
  mp        = "/data"
  size      = "4G"
  lifecycle {
    ignore_changes = [mountoptions]
  }
}
resource "proxmox_lxc_guest" "guest" {
  name         = "guest"
  target_node  = "alder"
  guest_id     = 203
  password     = "container-password"
  unprivileged = true
  template {
    file    = "debian-12.tar.zst"
    storage = "local"
  }
  cpu {}
  mounts {}
  networks {}
  startup_shutdown {}
  root_mount {
    storage = "ceph"
    size    = "8G"
  }
}
