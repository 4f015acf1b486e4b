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

resource "proxmox_virtual_environment_pool" "lab" {
  pool_id = "lab"
  comment = "Experiments"
}

resource "proxmox_virtual_environment_vm" "vm" {
  for_each = var.guests

  name          = each.key
  node_name     = "alder"
  vm_id         = each.value.vmid
  pool_id       = proxmox_virtual_environment_pool.lab.pool_id
  tags          = each.value.tags == null ? null : regexall("[^;, ]+", each.value.tags)
  on_boot       = true
  migrate       = true
  scsi_hardware = "lsi"
  description   = "Managed by Terraform."

  clone {
    vm_id     = local.templates["vm-template"][0].vm_id
    node_name = local.templates["vm-template"][0].node_name
  }

  memory {
    floating  = 512
    dedicated = 1024
  }

  initialization {
    interface    = "ide2"
    datastore_id = "ceph"
    upgrade      = false

    dynamic "user_account" {
      for_each = compact([each.value.user])
      content {
        username = each.value.user
      }
    }

    dynamic "dns" {
      for_each = compact([each.value.dns])
      content {
        servers = each.value.dns == null ? null : regexall("[^;, ]+", each.value.dns)
      }
    }

    dynamic "ip_config" {
      for_each = compact([each.value.address])
      content {
        dynamic "ipv4" {
          for_each = regexall("ip=([^,]+)", ip_config.value)
          content {
            address = ipv4.value[0]
            gateway = try(regex("gw=([^,]+)", ip_config.value)[0], null)
          }
        }

        dynamic "ipv6" {
          for_each = regexall("ip6=([^,]+)", ip_config.value)
          content {
            address = ipv6.value[0]
            gateway = try(regex("gw6=([^,]+)", ip_config.value)[0], null)
          }
        }
      }
    }
  }

  cpu {
    cores = 2
    type  = "x86-64-v2-AES"
  }

  startup {
    order = 2
  }

  serial_device {}

  vga {
    type = "serial0"
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
    ssd          = true
    cache        = "writeback"
    replicate    = false
  }

  dynamic "disk" {
    for_each = each.value.data == null ? [] : [each.value.data]
    iterator = scsi1
    content {
      interface    = "scsi1"
      datastore_id = "ceph"
      size         = scsi1.value == null ? null : tonumber(trimsuffix(scsi1.value, "G"))
      backup       = false
      replicate    = false
    }
  }

  network_device {
    model       = "virtio"
    bridge      = "vmbr0"
    mac_address = upper("bc:24:11:00:0a:${each.value.vmid - 100}")
  }

  lifecycle {
    ignore_changes = [clone]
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

resource "proxmox_virtual_environment_vm" "installer" {
  name          = "installer"
  node_name     = tolist(["birch", "cedar"])[0]
  vm_id         = 130
  bios          = "ovmf"
  machine       = "q35"
  migrate       = true
  scsi_hardware = "lsi"
  description   = "Managed by Terraform."
  on_boot       = false

  operating_system {
    type = "win11"
  }

  cpu {
    type = "host"
  }

  efi_disk {
    datastore_id = "ceph"
    type         = "4m"
  }

  tpm_state {
    datastore_id = "ceph"
  }

  cdrom {
    interface = "ide0"
    file_id   = "local:iso/debian.iso"
  }

  memory {
    dedicated = 512
  }

  lifecycle {
    ignore_changes = [node_name, initialization]
  }
}

resource "proxmox_virtual_environment_container" "copy" {
  node_name     = "alder"
  vm_id         = 210
  started       = false
  start_on_boot = false

  initialization {
    hostname = "copy"

    ip_config {
      ipv4 {
        address = "dhcp"
      }
    }
  }

  clone {
    vm_id     = local.container_templates["ct-template"][0].vm_id
    node_name = local.container_templates["ct-template"][0].node_name
    full      = true
  }

  cpu {
    cores = 2
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  network_interface {
    name   = "eth0"
    bridge = "vmbr0"
  }

  memory {
    dedicated = 512
  }

  lifecycle {
    ignore_changes = [clone]
  }
}

# Finds the templates by name, since a clone block takes a VMID.
data "proxmox_virtual_environment_containers" "container_templates" {
  filter {
    name   = "template"
    values = [true]
  }
}

locals {
  container_templates = { for template in data.proxmox_virtual_environment_containers.container_templates.containers : template.name => template... }
}

output "states" {
  value = { for name, vm in proxmox_virtual_environment_vm.vm : name => [(vm.started ? "running" : "stopped"), try((vm.agent[0].enabled ? 1 : 0), 0), vm.cpu[0].cores, vm.pool_id] }
}
