variable "password" {
  sensitive = true
}

resource "proxmox_virtual_environment_vm" "vm" {
  name      = "vm"
  node_name = "alder"
  vm_id     = 101
  clone {
    vm_id     = 9000
    node_name = "alder"
  }
  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    file_format  = "raw"
    size         = 8
  }
  network_device {
    bridge = "vmbr0"
  }
}

resource "proxmox_virtual_environment_container" "ct" {
  node_name    = "alder"
  vm_id        = 201
  unprivileged = true
  operating_system {
    template_file_id = "local:vztmpl/debian-12.tar.zst"
    type             = "debian"
  }
  disk {
    datastore_id = "ceph"
    size         = 8
  }
  initialization {
    hostname = "ct"
  }
  network_interface {
    name = "eth0"
  }
}


resource "proxmox_virtual_environment_vm" "plain" {
  name      = "plain"
  node_name = "birch"
  efi_disk {}
  tpm_state {}
  cdrom {
    interface = "ide2"
    file_id   = "local:iso/debian.iso"
  }
  disk {
    interface    = "virtio0"
    datastore_id = "ceph"
    file_format  = "raw"
  }
  initialization {
    datastore_id = "ceph"
    interface    = "ide0"
    user_account {
      username = "ops"
      password = var.password
    }
  }
  network_device {}
}

resource "proxmox_virtual_environment_container" "cloned" {
  node_name = "alder"
  vm_id     = 202
  clone {
    vm_id = 9001
  }
  initialization {
    hostname = "cloned"
    user_account {
      password = var.password
    }
  }
}
