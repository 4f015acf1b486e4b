variable "password" {
  sensitive = true
}

resource "proxmox_vm_qemu" "vm" {
  name            = "vm"
  target_node     = "alder"
  vmid            = 101
  clone           = "vm-template"
  memory          = 2048
  scsihw          = "virtio-scsi-single"
  qemu_os         = "l26"
  clone_wait      = 0
  additional_wait = 0
  disks {
    scsi {
      scsi0 {
        disk {
          storage = "ceph"
          size    = "8G"
        }
      }
    }
  }
  network {
    id     = 0
    model  = "virtio"
    bridge = "vmbr0"
  }
  cpu {
    cores = 1
  }
  startup_shutdown {}
}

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
}


resource "proxmox_vm_qemu" "plain" {
  name            = "plain"
  target_nodes    = ["birch"]
  additional_wait = 0
  cipassword      = var.password
  cpu {}
  startup_shutdown {}
  efidisk {
    storage = "ceph"
  }
  disk {
    slot    = "virtio0"
    storage = "ceph"
    size    = "4G"
    format  = "raw"
  }
}

resource "proxmox_lxc" "cloned" {
  hostname     = "cloned"
  target_node  = "alder"
  vmid         = 202
  clone        = "ct-template"
  full         = true
  unprivileged = true
  cores        = 1
  password     = var.password
  rootfs {
    storage = "ceph"
    size    = "8G"
  }
}
