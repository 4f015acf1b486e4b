variable "guests" {
  type = map(object({
    vmid    = number
    user    = optional(string)
    dns     = optional(string)
    address = optional(string)
    tags    = optional(string)
    data    = optional(string)
  }))
  default = {
    bare = { vmid = 120 }
    full = { vmid = 121, user = "ops", dns = "10.0.0.1", address = "ip=10.0.0.5/24,gw=10.0.0.1,ip6=auto", tags = "b,a", data = "4G" }
  }
}

resource "proxmox_pool" "lab" {
  poolid  = "lab"
  comment = "Experiments"
}

resource "proxmox_vm_qemu" "vm" {
  for_each = var.guests

  name               = each.key
  target_node        = "alder"
  vmid               = each.value.vmid
  clone              = "vm-template"
  pool               = proxmox_pool.lab.poolid
  tags               = each.value.tags
  start_at_node_boot = true
  balloon            = 512
  memory             = 1024
  clone_wait         = 0
  additional_wait    = 0

  ciuser     = each.value.user
  nameserver = each.value.dns
  ipconfig0  = each.value.address

  cpu {
    cores = 2
    type  = "x86-64-v2-AES"
  }

  startup_shutdown {
    order = 2
  }

  serial {
    id = 0
  }

  vga {
    type = "serial0"
  }

  disks {
    ide {
      ide2 {
        cloudinit {
          storage = "ceph"
        }
      }
    }
    scsi {
      scsi0 {
        disk {
          storage    = "ceph"
          size       = 8
          emulatessd = true
          cache      = "writeback"
        }
      }
      dynamic "scsi1" {
        for_each = each.value.data == null ? [] : [each.value.data]
        content {
          disk {
            storage = "ceph"
            size    = scsi1.value
            backup  = false
          }
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "bc:24:11:00:0a:${each.value.vmid - 100}"
  }
}

resource "proxmox_vm_qemu" "installer" {
  name            = "installer"
  target_nodes    = ["birch", "cedar"]
  vmid            = 130
  bios            = "ovmf"
  machine         = "q35"
  qemu_os         = "win11"
  additional_wait = 0

  cpu {}
  startup_shutdown {}

  efidisk {
    storage = "ceph"
  }

  tpm_state {
    storage = "ceph"
  }

  disks {
    ide {
      ide0 {
        cdrom {
          iso = "local:iso/debian.iso"
        }
      }
    }
  }
}

resource "proxmox_lxc" "copy" {
  hostname    = "copy"
  target_node = "alder"
  vmid        = 210
  clone       = "ct-template"
  full        = true
  cores       = 2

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

output "states" {
  value = { for name, vm in proxmox_vm_qemu.vm : name => [vm.vm_state, vm.agent, vm.cpu[0].cores, vm.pool] }
}
