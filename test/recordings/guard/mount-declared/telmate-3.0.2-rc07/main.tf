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
  mountpoint {
 key = "0"
 slot = 0
 storage = "ceph"
 mp = "/data"
 size = "4G"
}
}
