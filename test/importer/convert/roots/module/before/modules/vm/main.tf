variable "name" {}
variable "node" {}
variable "memory" {}
variable "ipconfig" {}
variable "disks" {}

variable "template" {
  default = "vm-template"
}

resource "proxmox_vm_qemu" "this" {
  name            = var.name
  target_node     = var.node
  clone           = var.template
  memory          = var.memory
  ipconfig0       = var.ipconfig
  clone_wait      = 0
  additional_wait = 0

  cpu {}
  startup_shutdown {}

  disk {
    slot    = "ide2"
    type    = "cloudinit"
    storage = "ceph"
  }

  dynamic "disk" {
    for_each = var.disks
    content {
      slot    = disk.value.slot
      storage = "ceph"
      size    = disk.value.size
      format  = "raw"
    }
  }

  network {
    id     = 0
    model  = "virtio"
    bridge = "vmbr0"
  }
}

output "vmid" {
  value = proxmox_vm_qemu.this.vmid
}
