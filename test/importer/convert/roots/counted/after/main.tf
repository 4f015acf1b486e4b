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

resource "proxmox_virtual_environment_vm" "worker" {
  count = var.workers

  name          = "worker-${count.index}"
  description   = "Kubernetes worker"
  node_name     = element(local.nodes, count.index)
  vm_id         = 110 + count.index
  on_boot       = true
  scsi_hardware = "virtio-scsi-pci"
  migrate       = true

  clone {
    vm_id     = local.templates["vm-template"][0].vm_id
    node_name = local.templates["vm-template"][0].node_name
  }

  operating_system {
    type = "l26"
  }

  # Hardware
  cpu {
    cores = 2
    type  = "host"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = tonumber(trimsuffix(var.disk_size, "G"))
  }

  network_device {
    model  = "virtio"
    bridge = "vmbr0"
  }

  # Cloud-init
  initialization {
    datastore_id = "ceph"

    ip_config {
      ipv4 {
        address = "${cidrhost(local.subnet, 10 + count.index)}/24"
        gateway = cidrhost(local.subnet, 1)
      }
    }

    user_account {
      username = "ops"
      keys     = split("\n", trimspace(var.ssh_key))
    }
  }

  lifecycle {
    ignore_changes = [
      clone,
      network_device, # PVE fills in the rest
    ]
  }
}

# Finds the templates by name, since a clone block takes a VMID.
data "proxmox_virtual_environment_vms" "templates" {
  filter {
    name   = "template"
    values = [true]
  }
}

locals {
  templates = { for template in data.proxmox_virtual_environment_vms.templates.vms : template.name => template... }
}

output "names" {
  value = proxmox_virtual_environment_vm.worker[*].name
}

output "places" {
  value = { for vm in proxmox_virtual_environment_vm.worker : "${vm.node_name}/qemu/${vm.vm_id}" => "${vm.node_name} ${trimsuffix("ip=${vm.initialization[0].ip_config[0].ipv4[0].address},gw=${vm.initialization[0].ip_config[0].ipv4[0].gateway}", ",gw=")}" }
}
