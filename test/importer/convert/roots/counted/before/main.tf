variable "workers" {
  type = number
}

variable "disk_size" {
  type    = string
  default = "16G"
}

variable "ssh_key" {
  default = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHMKfc0FrtDbi3y/2k0tx6v5vSwFM3mPz1yYhrEHkFkr ann@example\n"
}

locals {
  nodes  = ["alder", "birch"]
  subnet = "10.0.30.0/24"
}

resource "proxmox_vm_qemu" "worker" {
  count = var.workers

  name        = "worker-${count.index}"
  desc        = "Kubernetes worker"
  target_node = element(local.nodes, count.index)
  vmid        = 110 + count.index
  clone       = "vm-template"
  os_type     = "cloud-init"
  qemu_os     = "l26"
  onboot      = true

  clone_wait      = 0
  additional_wait = 0

  # Hardware
  cores  = 2
  memory = 2048
  scsihw = "virtio-scsi-pci"

  disk {
    type    = "scsi"
    storage = "ceph"
    size    = var.disk_size
  }

  network {
    model  = "virtio"
    bridge = "vmbr0"
  }

  # Cloud-init
  ipconfig0 = "ip=${cidrhost(local.subnet, 10 + count.index)}/24,gw=${cidrhost(local.subnet, 1)}"
  ciuser    = "ops"
  sshkeys   = var.ssh_key

  lifecycle {
    ignore_changes = [
      network, # PVE fills in the rest
    ]
  }
}

output "names" {
  value = proxmox_vm_qemu.worker[*].name
}

output "places" {
  value = { for vm in proxmox_vm_qemu.worker : vm.id => "${vm.target_node} ${vm.ipconfig0}" }
}
