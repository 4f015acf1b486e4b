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
  pm_api_url          = var.api_url
  pm_api_token_id     = var.token_id
  pm_api_token_secret = var.token_secret
  pm_tls_insecure     = true # self-signed
}

# The web server.
resource "proxmox_vm_qemu" "web" {
  name        = "web"
  target_node = "birch" # next to the NAS
  vmid        = 101
  clone       = "vm-template"
  tags        = "prod;web"
  hastate     = "started"

  agent           = 1
  scsihw          = "virtio-scsi-single"
  boot            = "order=scsi0"
  clone_wait      = 0
  additional_wait = 0

  # Sized for the busy season.
  memory = 4096
  cpu {
    cores = 2
  }
  startup_shutdown {}

  disks {
    scsi {
      scsi0 {
        disk {
          storage  = "ceph"
          size     = "32G"
          iothread = true
          discard  = true
        }
      }
    }
    ide {
      ide2 {
        cloudinit {
          storage = "ceph"
        }
      }
    }
  }

  network {
    id     = 0
    model  = "virtio"
    bridge = "vmbr0"
    tag    = 20
  }

  ipconfig0  = "ip=10.0.20.5/24,gw=10.0.20.1"
  nameserver = "10.0.20.1 10.0.20.2"
  ciuser     = "ops"
  cipassword = var.password
  sshkeys    = <<-EOT
    ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHMKfc0FrtDbi3y/2k0tx6v5vSwFM3mPz1yYhrEHkFkr ann@example
    ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOl3+W3WargE7RSE1EtqnmixesF8PEcnmi5lf9CooAhD bob@example
  EOT
}

resource "proxmox_vm_qemu" "blank" {
  name            = "blank"
  target_node     = "alder"
  vm_state        = "stopped"
  additional_wait = 0

  cpu {}
  startup_shutdown {}

  disk {
    slot    = "virtio0"
    storage = "ceph"
    size    = "4G"
    format  = "raw"
  }
}

resource "proxmox_lxc" "dns" {
  hostname     = "dns"
  target_node  = "alder"
  vmid         = 201
  ostemplate   = "local:vztmpl/debian-12.tar.zst"
  password     = var.password
  unprivileged = true
  start        = true
  cores        = 1
  memory       = 1024

  rootfs {
    storage = "ceph"
    size    = "8G"
  }

  mountpoint {
    key     = "0"
    slot    = 0
    storage = "ceph"
    mp      = "/srv"
    size    = "4G"
  }

  features {
    nesting = true
  }

  network {
    name   = "eth0"
    bridge = "vmbr0"
    ip     = "10.0.20.2/24"
    gw     = "10.0.20.1"
  }
}
