variable "api_url" {}
variable "token_id" {}
variable "token_secret" {
  sensitive = true
}
variable "password" {
  default   = "correct-horse-battery"
  sensitive = true
}

provider "proxmox" {
  endpoint  = var.api_url
  api_token = "${var.token_id}=${var.token_secret}"
  insecure  = true # self-signed
}

# The web server.
resource "proxmox_virtual_environment_vm" "web" {
  name          = "web"
  node_name     = "birch" # next to the NAS
  vm_id         = 101
  tags          = ["prod", "web"]
  scsi_hardware = "virtio-scsi-single"
  boot_order    = ["scsi0"]
  migrate       = true
  description   = "Managed by Terraform."
  on_boot       = false

  clone {
    vm_id     = local.templates["vm-template"][0].vm_id
    node_name = local.templates["vm-template"][0].node_name
  }

  agent {
    enabled = true
  }

  # Sized for the busy season.
  memory {
    dedicated = 4096
  }

  cpu {
    cores = 2
    type  = "host"
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 32
    iothread     = true
    discard      = "on"
    replicate    = false
  }

  initialization {
    interface    = "ide2"
    datastore_id = "ceph"
    upgrade      = false

    ip_config {
      ipv4 {
        address = "10.0.20.5/24"
        gateway = "10.0.20.1"
      }
    }

    dns {
      servers = ["10.0.20.1", "10.0.20.2"]
    }

    user_account {
      username = "ops"
      password = var.password
      keys = [
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHMKfc0FrtDbi3y/2k0tx6v5vSwFM3mPz1yYhrEHkFkr ann@example",
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOl3+W3WargE7RSE1EtqnmixesF8PEcnmi5lf9CooAhD bob@example",
      ]
    }
  }

  network_device {
    model   = "virtio"
    bridge  = "vmbr0"
    vlan_id = 20
  }

  lifecycle {
    ignore_changes = [clone]
  }
}

resource "proxmox_haresource" "web" {
  resource_id = "vm:${proxmox_virtual_environment_vm.web.vm_id}"
  state       = "started"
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

resource "proxmox_virtual_environment_vm" "blank" {
  name          = "blank"
  node_name     = "alder"
  started       = false
  migrate       = true
  scsi_hardware = "lsi"
  description   = "Managed by Terraform."
  on_boot       = false

  cpu {
    type = "host"
  }

  disk {
    interface    = "virtio0"
    datastore_id = "ceph"
    size         = 4
    file_format  = "raw"
    replicate    = false
  }

  memory {
    dedicated = 512
  }

  lifecycle {
    ignore_changes = [operating_system, initialization]
  }
}

resource "proxmox_virtual_environment_container" "dns" {
  node_name     = "alder"
  vm_id         = 201
  unprivileged  = true
  started       = true
  start_on_boot = false

  initialization {
    hostname = "dns"

    user_account {
      password = var.password
    }

    ip_config {
      ipv4 {
        address = "10.0.20.2/24"
        gateway = "10.0.20.1"
      }
    }
  }

  operating_system {
    template_file_id = "local:vztmpl/debian-12.tar.zst"
    type             = "debian"
  }

  cpu {
    cores = 1
  }

  memory {
    dedicated = 1024
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  mount_point {
    volume = "ceph"
    path   = "/srv"
    size   = "4G"
  }

  features {
    nesting = true
  }

  network_interface {
    name   = "eth0"
    bridge = "vmbr0"
  }
}
