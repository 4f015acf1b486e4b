resource "proxmox_vm_qemu" "plain" {
  name                   = "plain"
  target_node            = "alder"
  vmid                   = 101
  power_state            = "running"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  boot                   = "order=scsi0"
  memory                 = 2048
  define_connection_info = false
  description            = ""

  cpu {}

  startup_shutdown {}

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:67:42:05"
  }
}

resource "proxmox_vm_qemu" "stopped" {
  name                   = "stopped"
  target_node            = "birch"
  vmid                   = 102
  power_state            = "stopped"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  boot                   = "order=scsi0"
  memory                 = 2048
  define_connection_info = false
  description            = ""

  cpu {}

  startup_shutdown {}

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:ED:19:C8"
  }
}

# On the guest, but not expressed here: localtime, fstrim_cloned_disks of agent.
resource "proxmox_vm_qemu" "win11" {
  name                   = "win11"
  target_node            = "alder"
  vmid                   = 103
  power_state            = "running"
  qemu_os                = "win11"
  bios                   = "ovmf"
  machine                = "pc-q35-8.1"
  scsihw                 = "virtio-scsi-single"
  boot                   = "order=scsi0;ide2;net0"
  agent                  = 1
  memory                 = 8192
  balloon                = 2048
  define_connection_info = false
  description            = ""

  cpu {
    cores = 4

    flags {
      aes  = "on"
      pcid = "off"
    }
  }

  startup_shutdown {}

  efidisk {
    storage           = "ceph"
    efitype           = "4m"
    pre_enrolled_keys = true
  }

  tpm_state {
    storage = "ceph"
  }

  disks {
    ide {
      ide0 {
        cdrom {
          iso = "local:iso/virtio-win.iso"
        }
      }

      ide2 {
        cdrom {
          iso = "local:iso/win11.iso"
        }
      }
    }

    scsi {
      scsi0 {
        disk {
          storage    = "ceph"
          size       = "64G"
          cache      = "writeback"
          discard    = true
          emulatessd = true
          iothread   = true
          replicate  = true
        }
      }
    }
  }

  network {
    id       = 0
    model    = "e1000"
    bridge   = "vmbr0"
    macaddr  = "BC:24:11:86:9E:5A"
    firewall = true
  }
}

resource "proxmox_vm_qemu" "uefi_local" {
  name                   = "uefi-local"
  target_node            = "alder"
  vmid                   = 104
  power_state            = "running"
  qemu_os                = "l26"
  bios                   = "ovmf"
  scsihw                 = "virtio-scsi-single"
  memory                 = 2048
  define_connection_info = false
  description            = ""

  cpu {}

  startup_shutdown {}

  efidisk {
    storage = "local-lvm"
  }

  tpm_state {
    storage = "local-lvm"
  }

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "local-lvm"
          size      = "32G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:26:A6:3E"
  }
}

# On the guest, but not expressed here: hidden of cpu.
resource "proxmox_vm_qemu" "gpu" {
  name                   = "gpu"
  target_node            = "alder"
  vmid                   = 105
  power_state            = "running"
  qemu_os                = "l26"
  machine                = "q35"
  scsihw                 = "virtio-scsi-single"
  boot                   = "order=scsi0"
  memory                 = 2048
  define_connection_info = false
  description            = ""

  cpu {}

  startup_shutdown {}

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:0A:87:1A"
  }

  pci {
    id          = 0
    raw_id      = "0000:01:00"
    pcie        = true
    primary_gpu = true
  }

  pci {
    id         = 2
    mapping_id = "nic"
    rombar     = false
  }

  vga {
    type = "none"
  }
}

resource "proxmox_vm_qemu" "usb" {
  name                   = "usb"
  target_node            = "alder"
  vmid                   = 106
  power_state            = "running"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  boot                   = "order=scsi0"
  memory                 = 2048
  define_connection_info = false
  description            = ""

  cpu {}

  startup_shutdown {}

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:27:EA:0A"
  }

  usb {
    id        = 0
    device_id = "1a86:7523"
  }

  usb {
    id      = 1
    port_id = "1-2"
    usb3    = true
  }

  usb {
    id         = 2
    mapping_id = "zigbee"
  }

  usb {
    id = 3
  }
}

resource "proxmox_vm_qemu" "linked_clone" {
  name                   = "linked-clone"
  target_node            = "alder"
  vmid                   = 107
  power_state            = "running"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  memory                 = 2048
  define_connection_info = false
  description            = ""

  cpu {}

  startup_shutdown {}

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:DC:43:DA"
  }
}

resource "proxmox_vm_qemu" "linked_file" {
  name                   = "linked-file"
  target_node            = "alder"
  vmid                   = 108
  power_state            = "running"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  memory                 = 2048
  define_connection_info = false
  description            = ""

  cpu {}

  startup_shutdown {}

  disks {
    virtio {
      virtio0 {
        disk {
          storage   = "nas"
          size      = "8G"
          format    = "qcow2"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:3B:1D:36"
  }
}

# On the guest, but not expressed here: trunks of net3.
resource "proxmox_vm_qemu" "router" {
  name                   = "router"
  target_node            = "alder"
  vmid                   = 109
  power_state            = "running"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  boot                   = "order=scsi0"
  memory                 = 2048
  define_connection_info = false
  description            = ""
  start_at_node_boot     = true

  cpu {}

  startup_shutdown {
    order         = 1
    startup_delay = 30
  }

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:91:62:74"
    queues  = 4
  }

  network {
    id       = 1
    model    = "virtio"
    bridge   = "vmbr1"
    macaddr  = "BC:24:11:51:BD:48"
    tag      = 20
    firewall = true
    mtu      = 9000
  }

  network {
    id        = 2
    model     = "vmxnet3"
    bridge    = "vmbr2"
    macaddr   = "BC:24:11:99:DC:DC"
    link_down = true
    rate      = 12
  }

  network {
    id      = 3
    model   = "virtio"
    bridge  = "vmbr3"
    macaddr = "BC:24:11:80:F2:E0"
  }

  lifecycle {
    ignore_changes = [network[2].rate]
  }
}

resource "proxmox_vm_qemu" "card_gap" {
  name                   = "card-gap"
  target_node            = "alder"
  vmid                   = 110
  power_state            = "running"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  boot                   = "order=scsi0"
  memory                 = 2048
  define_connection_info = false
  description            = ""

  cpu {}

  startup_shutdown {}

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 2
    model   = "virtio"
    bridge  = "vmbr1"
    macaddr = "BC:24:11:C5:A4:EE"
  }
}

# On the guest, but not expressed here: cipassword.
resource "proxmox_vm_qemu" "cloud_init" {
  name                   = "cloud-init"
  target_node            = "alder"
  vmid                   = 111
  tags                   = "prod;web"
  pool                   = "shop"
  power_state            = "running"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  agent                  = 1
  memory                 = 2048
  define_connection_info = false
  ciuser                 = "ops"
  searchdomain           = "example.org"
  nameserver             = "192.0.2.53 192.0.2.54"
  ipconfig0              = "ip=192.0.2.11/24,gw=192.0.2.1,ip6=auto"
  sshkeys                = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIC1xFkK3JrBEAWJ8qfusMvXIUw+xkDzE2wIlhxeSGkiB ops@example.org"
  description            = ""

  cpu {}

  startup_shutdown {}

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
          storage   = "ceph"
          size      = "20G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:96:CA:F7"
  }

  serial {
    id = 0
  }

  vga {
    type = "serial0"
  }

  lifecycle {
    ignore_changes = [agent]
  }
}

# On the guest, but not expressed here: hookscript.
resource "proxmox_vm_qemu" "snippets" {
  name                   = "snippets"
  target_node            = "alder"
  vmid                   = 112
  power_state            = "running"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  memory                 = 2048
  define_connection_info = false
  cicustom               = "user=local:snippets/user.yaml,vendor=local:snippets/vendor.yaml"
  ipconfig1              = "ip=dhcp"
  description            = ""

  cpu {}

  startup_shutdown {}

  disks {
    ide {
      ide3 {
        cloudinit {
          storage = "nas"
        }
      }
    }

    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:69:9E:5E"
  }
}

# On the guest, but not expressed here: unused0.
resource "proxmox_vm_qemu" "many_disks" {
  name                   = "many-disks"
  target_node            = "alder"
  vmid                   = 113
  power_state            = "running"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  memory                 = 2048
  define_connection_info = false
  description            = ""

  cpu {}

  startup_shutdown {}

  disks {
    sata {
      sata1 {
        disk {
          storage            = "ceph"
          size               = "4G"
          replicate          = true
          iops_r_concurrent  = 500
          mbps_wr_concurrent = 40
        }
      }
    }

    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "1T"
          replicate = true
        }
      }

      scsi2 {
        disk {
          storage = "ceph"
          size    = "2252M"
          backup  = false
        }
      }

      scsi10 {
        disk {
          storage   = "nas"
          size      = "10G"
          format    = "qcow2"
          asyncio   = "native"
          replicate = true
          serial    = "LOGS"
        }
      }
    }

    virtio {
      virtio3 {
        disk {
          storage   = "local-lvm"
          size      = "512M"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:92:E4:B1"
  }
}

resource "proxmox_vm_qemu" "host_disk" {
  name                   = "host-disk"
  target_node            = "alder"
  vmid                   = 114
  power_state            = "running"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  memory                 = 2048
  define_connection_info = false
  description            = ""

  cpu {}

  startup_shutdown {}

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }

      scsi1 {
        passthrough {
          file      = "/dev/disk/by-id/ata-EXAMPLE_1234"
          backup    = false
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:1A:BB:61"
  }
}

resource "proxmox_vm_qemu" "templated" {
  name                   = "templated"
  target_node            = "alder"
  vmid                   = 115
  power_state            = "running"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  boot                   = "order=scsi0"
  memory                 = 2048
  define_connection_info = false
  description            = "Costs $${var.price} or \u0024$${5} %%{ if x }\"quoted\" \\n C:\\temp"

  cpu {}

  startup_shutdown {}

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:1A:C3:07"
  }
}

resource "proxmox_vm_qemu" "markdown" {
  name                   = "markdown"
  target_node            = "alder"
  vmid                   = 116
  power_state            = "running"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  boot                   = "order=scsi0"
  memory                 = 2048
  define_connection_info = false
  description            = <<-EOT
    # Überblick 概要 🚀

    - one
      - two "2"

    ```
    }
    ```
  EOT

  cpu {}

  startup_shutdown {}

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:97:25:CA"
  }
}

resource "proxmox_vm_qemu" "heredoc_trap" {
  name                   = "heredoc-trap"
  target_node            = "alder"
  vmid                   = 117
  power_state            = "running"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  boot                   = "order=scsi0"
  memory                 = 2048
  define_connection_info = false
  description            = "first\nEOT\n\tresource \"x\" \"y\" {}\n \nlast\r\nline\n"

  cpu {}

  startup_shutdown {}

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:B6:2F:E0"
  }
}

# On the guest, but not expressed here: acpi, keyboard.
resource "proxmox_vm_qemu" "vm_1st_db_example_org" {
  name                   = "1st.db.example.org"
  target_node            = "alder"
  vmid                   = 118
  power_state            = "running"
  protection             = true
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  boot                   = "order=scsi0"
  hotplug                = "disk,network"
  memory                 = 2048
  tablet                 = false
  define_connection_info = false
  description            = ""

  cpu {}

  startup_shutdown {}

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:83:A3:47"
  }
}

resource "proxmox_vm_qemu" "bare" {
  name                   = "bare"
  target_node            = "alder"
  vmid                   = 119
  power_state            = "running"
  boot                   = "order=scsi0"
  define_connection_info = false
  description            = ""

  cpu {}

  startup_shutdown {}

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:94:C2:6B"
  }
}

# On the guest, but not expressed here: hugepages, numa0.
resource "proxmox_vm_qemu" "numa" {
  name                   = "numa"
  target_node            = "alder"
  vmid                   = 120
  power_state            = "running"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  boot                   = "order=scsi0"
  memory                 = 2048
  define_connection_info = false
  description            = ""

  cpu {
    type     = "x86-64-v2-AES"
    cores    = 2
    sockets  = 2
    numa     = true
    vcores   = 3
    limit    = 2
    units    = 200
    affinity = "0-3"
  }

  startup_shutdown {}

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:C2:E2:4E"
  }
}

# On the guest, but not expressed here: audio0, watchdog.
resource "proxmox_vm_qemu" "desktop" {
  name                   = "desktop"
  target_node            = "alder"
  vmid                   = 121
  power_state            = "running"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  memory                 = 2048
  args                   = "-device example"
  define_connection_info = false
  description            = ""

  cpu {}

  startup_shutdown {}

  disks {
    ide {
      ide3 {
        cdrom {}
      }
    }

    sata {
      sata0 {
        disk {
          storage   = "ceph"
          size      = "16G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:F6:64:5F"
  }

  vga {
    type   = "qxl"
    memory = 32
  }

  rng {
    limit = 0
  }

  smbios {
    manufacturer = "Acme"
    serial       = "S-1"
  }
}

resource "proxmox_vm_qemu" "high_available" {
  name                   = "high-available"
  target_node            = "cedar"
  vmid                   = 122
  power_state            = "running"
  hastate                = "started"
  qemu_os                = "l26"
  scsihw                 = "virtio-scsi-single"
  boot                   = "order=scsi0"
  memory                 = 2048
  define_connection_info = false
  description            = ""

  cpu {
    numa = true
  }

  startup_shutdown {}

  disks {
    scsi {
      scsi0 {
        disk {
          storage   = "ceph"
          size      = "8G"
          replicate = true
        }
      }
    }
  }

  network {
    id      = 0
    model   = "virtio"
    bridge  = "vmbr0"
    macaddr = "BC:24:11:1B:BA:DF"
  }
}

resource "proxmox_lxc" "plain" {
  hostname     = "plain"
  target_node  = "alder"
  vmid         = 201
  start        = true
  unprivileged = true
  ostype       = "debian"
  cores        = 1
  swap         = 512
  cmode        = ""

  rootfs {
    storage = "ceph"
    size    = "8G"
  }

  network {
    name   = "eth0"
    bridge = "vmbr0"
    hwaddr = "BC:24:11:82:BC:59"
    ip     = "dhcp"
  }
}

resource "proxmox_lxc" "stopped_ct" {
  hostname    = "stopped-ct"
  target_node = "cedar"
  vmid        = 202
  ostype      = "debian"
  swap        = 512
  cmode       = ""

  rootfs {
    storage = "ceph"
    size    = "8G"
  }

  network {
    name   = "eth0"
    bridge = "vmbr0"
    hwaddr = "BC:24:11:10:F4:44"
    ip     = "dhcp"
  }
}

resource "proxmox_lxc" "media" {
  hostname     = "media"
  target_node  = "alder"
  vmid         = 203
  start        = true
  unprivileged = true
  ostype       = "debian"
  cores        = 1
  swap         = 512
  cmode        = ""

  rootfs {
    storage = "ceph"
    size    = "8G"
  }

  mountpoint {
    key    = "0"
    slot   = 0
    mp     = "/media"
    volume = "/srv/media"
  }

  mountpoint {
    key     = "1"
    slot    = 1
    storage = "ceph"
    mp      = "/data"
    volume  = "ceph:vm-203-disk-1"
    size    = "20G"
    backup  = true
  }

  network {
    name   = "eth0"
    bridge = "vmbr0"
    hwaddr = "BC:24:11:FE:B8:77"
    ip     = "dhcp"
  }

  features {
    nesting = true
    keyctl  = true
  }
}

# On the guest, but not expressed here: mp0, mp3.
resource "proxmox_lxc" "read_only" {
  hostname     = "read-only"
  target_node  = "alder"
  vmid         = 204
  start        = true
  unprivileged = true
  ostype       = "debian"
  cores        = 1
  swap         = 512
  cmode        = ""

  rootfs {
    storage = "ceph"
    size    = "8G"
  }

  network {
    name   = "eth0"
    bridge = "vmbr0"
    hwaddr = "BC:24:11:BB:26:46"
    ip     = "dhcp"
  }
}

resource "proxmox_lxc" "gateway" {
  hostname     = "gateway"
  target_node  = "alder"
  vmid         = 205
  start        = true
  unprivileged = true
  ostype       = "debian"
  cores        = 1
  swap         = 512
  cmode        = ""
  searchdomain = "example.org"
  nameserver   = "192.0.2.53"

  rootfs {
    storage = "ceph"
    size    = "8G"
  }

  network {
    name     = "eth0"
    bridge   = "vmbr0"
    hwaddr   = "BC:24:11:1B:45:78"
    ip       = "192.0.2.5/24"
    gw       = "192.0.2.1"
    firewall = true
  }

  network {
    name   = "eth1"
    bridge = "vmbr1"
    hwaddr = "BC:24:11:F5:4B:1C"
    tag    = 30
    mtu    = 1400
  }

  network {
    name   = "eth2"
    bridge = "vmbr2"
    hwaddr = "BC:24:11:D3:E5:5F"
    ip6    = "2001:db8::5/64"
    gw6    = "2001:db8::1"
  }
}

resource "proxmox_lxc" "pooled" {
  hostname     = "pooled"
  target_node  = "alder"
  vmid         = 206
  tags         = "db;prod"
  pool         = "shop"
  start        = true
  onboot       = true
  protection   = true
  unprivileged = true
  startup      = "order=2,down=60"
  ostype       = "debian"
  cores        = 1
  swap         = 512
  cmode        = ""

  rootfs {
    storage = "ceph"
    size    = "8G"
  }

  network {
    name   = "eth0"
    bridge = "vmbr0"
    hwaddr = "BC:24:11:7D:52:BA"
    ip     = "dhcp"
  }
}

resource "proxmox_lxc" "noted" {
  hostname     = "noted"
  target_node  = "alder"
  vmid         = 207
  description  = "Owner: \"ops\" $${team}\n"
  start        = true
  unprivileged = true
  ostype       = "debian"
  cores        = 1
  swap         = 512
  cmode        = ""

  rootfs {
    storage = "ceph"
    size    = "8G"
  }

  network {
    name   = "eth0"
    bridge = "vmbr0"
    hwaddr = "BC:24:11:C3:4D:A9"
    ip     = "dhcp"
  }
}

resource "proxmox_lxc" "long_note" {
  hostname     = "long-note"
  target_node  = "alder"
  vmid         = 208
  description  = <<-EOT
    Première ligne

      indented
    last
  EOT
  start        = true
  unprivileged = true
  ostype       = "debian"
  cores        = 1
  swap         = 512
  cmode        = ""

  rootfs {
    storage = "ceph"
    size    = "8G"
  }

  network {
    name   = "eth0"
    bridge = "vmbr0"
    hwaddr = "BC:24:11:BF:E2:DC"
    ip     = "dhcp"
  }
}

resource "proxmox_lxc" "tuned" {
  hostname     = "tuned"
  target_node  = "alder"
  vmid         = 209
  start        = true
  unprivileged = true
  ostype       = "debian"
  cores        = 4
  cpulimit     = 2
  cpuunits     = 512
  memory       = 4096
  cmode        = "shell"
  tty          = 1

  rootfs {
    storage = "ceph"
    size    = "8G"
  }

  network {
    name   = "eth0"
    bridge = "vmbr0"
    hwaddr = "BC:24:11:89:57:59"
    ip     = "dhcp"
  }
}

# On the guest, but not expressed here: dev0.
resource "proxmox_lxc" "transcoder" {
  hostname     = "transcoder"
  target_node  = "alder"
  vmid         = 210
  start        = true
  unprivileged = true
  ostype       = "ubuntu"
  cores        = 1
  swap         = 512
  cmode        = ""

  rootfs {
    storage = "ceph"
    size    = "8G"
  }

  network {
    name   = "eth0"
    bridge = "vmbr0"
    hwaddr = "BC:24:11:3E:A7:62"
    ip     = "dhcp"
  }

  features {
    fuse  = true
    mount = "nfs;cifs"
  }
}

resource "proxmox_lxc" "linked_ct" {
  hostname     = "linked-ct"
  target_node  = "alder"
  vmid         = 211
  start        = true
  unprivileged = true
  ostype       = "debian"
  cores        = 1
  swap         = 512
  cmode        = ""

  rootfs {
    storage = "ceph"
    size    = "8G"
  }

  network {
    name   = "eth0"
    bridge = "vmbr0"
    hwaddr = "BC:24:11:94:FE:D8"
    ip     = "dhcp"
  }
}

resource "proxmox_lxc" "unmanaged" {
  hostname     = "unmanaged"
  target_node  = "alder"
  vmid         = 212
  start        = true
  unprivileged = true
  ostype       = "unmanaged"
  cores        = 1
  swap         = 512
  cmode        = ""

  rootfs {
    storage = "local"
    size    = "4G"
    acl     = true
  }
}
