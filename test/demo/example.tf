resource "proxmox_virtual_environment_vm" "web" {
  name      = "web"
  node_name = "alder"
  vm_id     = 101

  clone {
    vm_id     = 9000
    node_name = "cedar"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge = "vmbr0"
  }
}

resource "proxmox_virtual_environment_vm" "worker" {
  count     = 2
  name      = "worker-${count.index}"
  node_name = "birch"
  vm_id     = 110 + count.index

  clone {
    vm_id     = 9000
    node_name = "cedar"
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }
}

resource "proxmox_virtual_environment_container" "dns" {
  node_name    = "alder"
  vm_id        = 201
  unprivileged = true

  operating_system {
    template_file_id = "nas:vztmpl/debian-12.tar.zst"
    type             = "debian"
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  initialization {
    hostname = "dns"
  }

  network_interface {
    name = "eth0"
  }
}
