resource "proxmox_vm_qemu" "vm0" {
  name            = "vm0"
  target_nodes    = ["alder"]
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
resource "proxmox_vm_qemu" "vm1" {
  name            = "vm1"
  target_nodes    = ["alder", "birch"]
  vmid            = 102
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
resource "proxmox_vm_qemu" "vm2" {
  name            = "vm2"
  target_nodes    = ["alder", "cedar"]
  vmid            = 103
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
