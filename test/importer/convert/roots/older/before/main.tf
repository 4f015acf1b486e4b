variable "extra" {
  type    = list(string)
  default = ["4G"]
}

resource "proxmox_vm_qemu" "app" {
  name            = "app"
  target_node     = "alder"
  clone           = "vm-template"
  agent           = 1
  cpu             = "kvm64"
  startup         = "order=1,up=10"
  bootdisk        = "scsi0"
  ipconfig0       = "ip=dhcp"
  clone_wait      = 0
  additional_wait = 0

  disk {
    type    = "scsi"
    storage = "ceph"
    size    = "8G"
    ssd     = 1
    discard = "on"
  }

  dynamic "disk" {
    for_each = var.extra
    content {
      type    = "scsi"
      storage = "ceph"
      size    = disk.value
      backup  = false
    }
  }

  network {
    model  = "virtio"
    bridge = "vmbr0"
    tag    = -1
  }
}

resource "proxmox_vm_qemu" "installer" {
  name            = "installer"
  target_node     = "birch"
  iso             = "local:iso/debian.iso"
  additional_wait = 0

  disk {
    type    = "virtio"
    storage = "ceph"
    size    = "4G"
  }
}

resource "proxmox_lxc" "cache" {
  hostname        = "cache"
  target_node     = "alder"
  ostemplate      = "local:vztmpl/debian-12.tar.zst"
  ssh_public_keys = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHMKfc0FrtDbi3y/2k0tx6v5vSwFM3mPz1yYhrEHkFkr ann@example"
  nameserver      = "10.0.0.1"
  onboot          = true
  swap            = 256

  rootfs {
    storage = "ceph"
    size    = "8G"
  }

  network {
    name   = "eth0"
    bridge = "vmbr0"
    ip     = "dhcp"
  }
}

output "app" {
  value = [proxmox_vm_qemu.app.ssh_host, proxmox_vm_qemu.app.network[0].macaddr, proxmox_vm_qemu.app.disk[0].size]
}
