resource "proxmox_vm_qemu" "vm" {
  name            = "vm"
  target_node     = "birch"
  vmid            = 101
  clone           = "new-template"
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
