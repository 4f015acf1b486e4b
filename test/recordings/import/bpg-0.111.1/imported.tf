import {
  to = proxmox_virtual_environment_vm.plain
  id = "alder/101"
}

resource "proxmox_virtual_environment_vm" "plain" {
  name          = "plain"
  node_name     = "alder"
  vm_id         = 101
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"
  boot_order    = ["scsi0"]

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:67:42:05"
  }
}

import {
  to = proxmox_virtual_environment_vm.stopped
  id = "birch/102"
}

resource "proxmox_virtual_environment_vm" "stopped" {
  name          = "stopped"
  node_name     = "birch"
  vm_id         = 102
  started       = false
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"
  boot_order    = ["scsi0"]

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:ED:19:C8"
  }
}

import {
  to = proxmox_virtual_environment_vm.win11
  id = "alder/103"
}

# On the guest, but not expressed here: ide2, localtime.
resource "proxmox_virtual_environment_vm" "win11" {
  name          = "win11"
  node_name     = "alder"
  vm_id         = 103
  on_boot       = false
  bios          = "ovmf"
  machine       = "pc-q35-8.1"
  scsi_hardware = "virtio-scsi-single"
  boot_order    = ["scsi0", "ide2", "net0"]

  operating_system {
    type = "win11"
  }

  agent {
    enabled = true
    trim    = true
  }

  cpu {
    type  = "host"
    cores = 4
    flags = ["+aes", "-pcid"]
  }

  memory {
    dedicated = 8192
    floating  = 2048
  }

  efi_disk {
    datastore_id      = "ceph"
    type              = "4m"
    pre_enrolled_keys = true
  }

  tpm_state {
    datastore_id = "ceph"
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 64
    cache        = "writeback"
    discard      = "on"
    iothread     = true
    ssd          = true
  }

  cdrom {
    interface = "ide0"
    file_id   = "local:iso/virtio-win.iso"
  }

  network_device {
    bridge      = "vmbr0"
    model       = "e1000"
    mac_address = "BC:24:11:86:9E:5A"
    firewall    = true
  }

  lifecycle {
    ignore_changes = [cdrom]
  }
}

import {
  to = proxmox_virtual_environment_vm.uefi_local
  id = "alder/104"
}

resource "proxmox_virtual_environment_vm" "uefi_local" {
  name          = "uefi-local"
  node_name     = "alder"
  vm_id         = 104
  on_boot       = false
  bios          = "ovmf"
  scsi_hardware = "virtio-scsi-single"

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  efi_disk {
    datastore_id = "local-lvm"
  }

  tpm_state {
    datastore_id = "local-lvm"
  }

  disk {
    interface    = "scsi0"
    datastore_id = "local-lvm"
    size         = 32
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:26:A6:3E"
  }

  lifecycle {
    ignore_changes = [efi_disk, tpm_state]
  }
}

import {
  to = proxmox_virtual_environment_vm.gpu
  id = "alder/105"
}

# On the guest, but not expressed here: hidden of cpu.
resource "proxmox_virtual_environment_vm" "gpu" {
  name          = "gpu"
  node_name     = "alder"
  vm_id         = 105
  on_boot       = false
  machine       = "q35"
  scsi_hardware = "virtio-scsi-single"
  boot_order    = ["scsi0"]

  operating_system {
    type = "l26"
  }

  cpu {
    type = "host"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:0A:87:1A"
  }

  hostpci {
    device = "hostpci0"
    id     = "0000:01:00"
    pcie   = true
    rombar = true
    xvga   = true
  }

  hostpci {
    device  = "hostpci2"
    mapping = "nic"
  }

  vga {
    type = "none"
  }
}

import {
  to = proxmox_virtual_environment_vm.usb
  id = "alder/106"
}

resource "proxmox_virtual_environment_vm" "usb" {
  name          = "usb"
  node_name     = "alder"
  vm_id         = 106
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"
  boot_order    = ["scsi0"]

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:27:EA:0A"
  }

  usb {
    host = "1a86:7523"
  }

  usb {
    host = "1-2"
    usb3 = true
  }

  usb {
    mapping = "zigbee"
  }

  usb {
    host = "spice"
  }
}

import {
  to = proxmox_virtual_environment_vm.linked_clone
  id = "alder/107"
}

resource "proxmox_virtual_environment_vm" "linked_clone" {
  name          = "linked-clone"
  node_name     = "alder"
  vm_id         = 107
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:DC:43:DA"
  }
}

import {
  to = proxmox_virtual_environment_vm.linked_file
  id = "alder/108"
}

resource "proxmox_virtual_environment_vm" "linked_file" {
  name          = "linked-file"
  node_name     = "alder"
  vm_id         = 108
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "virtio0"
    datastore_id = "nas"
    size         = 8
    file_format  = "qcow2"
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:3B:1D:36"
  }
}

import {
  to = proxmox_virtual_environment_vm.router
  id = "alder/109"
}

resource "proxmox_virtual_environment_vm" "router" {
  name          = "router"
  node_name     = "alder"
  vm_id         = 109
  scsi_hardware = "virtio-scsi-single"
  boot_order    = ["scsi0"]

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:91:62:74"
    queues      = 4
  }

  network_device {
    bridge      = "vmbr1"
    mac_address = "BC:24:11:51:BD:48"
    vlan_id     = 20
    firewall    = true
    mtu         = 9000
  }

  network_device {
    bridge       = "vmbr2"
    model        = "vmxnet3"
    mac_address  = "BC:24:11:99:DC:DC"
    disconnected = true
    rate_limit   = 12
  }

  network_device {
    bridge      = "vmbr3"
    mac_address = "BC:24:11:80:F2:E0"
    trunks      = "10;20"
  }

  startup {
    order    = 1
    up_delay = 30
  }
}

import {
  to = proxmox_virtual_environment_vm.card_gap
  id = "alder/110"
}

# On the guest, but not expressed here: net2.
resource "proxmox_virtual_environment_vm" "card_gap" {
  name          = "card-gap"
  node_name     = "alder"
  vm_id         = 110
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"
  boot_order    = ["scsi0"]

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  lifecycle {
    ignore_changes = [network_device, ipv4_addresses, ipv6_addresses, network_interface_names]
  }
}

import {
  to = proxmox_virtual_environment_vm.cloud_init
  id = "alder/111"
}

# On the guest, but not expressed here: cipassword.
resource "proxmox_virtual_environment_vm" "cloud_init" {
  name          = "cloud-init"
  node_name     = "alder"
  vm_id         = 111
  tags          = ["prod", "web"]
  pool_id       = "shop"
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"

  operating_system {
    type = "l26"
  }

  agent {
    enabled = true
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 20
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:96:CA:F7"
  }

  initialization {
    datastore_id = "ceph"
    interface    = "ide2"

    dns {
      domain  = "example.org"
      servers = ["192.0.2.53", "192.0.2.54"]
    }

    ip_config {
      ipv4 {
        address = "192.0.2.11/24"
        gateway = "192.0.2.1"
      }

      ipv6 {
        address = "auto"
      }
    }

    user_account {
      username = "ops"
      keys = [
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIC1xFkK3JrBEAWJ8qfusMvXIUw+xkDzE2wIlhxeSGkiB ops@example.org",
      ]
    }
  }

  serial_device {}

  vga {
    type = "serial0"
  }
}

import {
  to = proxmox_virtual_environment_vm.snippets
  id = "alder/112"
}

resource "proxmox_virtual_environment_vm" "snippets" {
  name                = "snippets"
  node_name           = "alder"
  vm_id               = 112
  on_boot             = false
  scsi_hardware       = "virtio-scsi-single"
  hook_script_file_id = "local:snippets/hook.sh"

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:69:9E:5E"
  }

  initialization {
    datastore_id        = "nas"
    interface           = "ide3"
    upgrade             = false
    user_data_file_id   = "local:snippets/user.yaml"
    vendor_data_file_id = "local:snippets/vendor.yaml"

    ip_config {}

    ip_config {
      ipv4 {
        address = "dhcp"
      }
    }
  }

  lifecycle {
    ignore_changes = [cdrom]
  }
}

import {
  to = proxmox_virtual_environment_vm.many_disks
  id = "alder/113"
}

# On the guest, but not expressed here: unused0.
resource "proxmox_virtual_environment_vm" "many_disks" {
  name          = "many-disks"
  node_name     = "alder"
  vm_id         = 113
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "sata1"
    datastore_id = "ceph"
    size         = 4

    speed {
      write     = 40
      iops_read = 500
    }
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 1024
  }

  disk {
    interface    = "scsi2"
    datastore_id = "ceph"
    size         = 2
    backup       = false
    replicate    = false
  }

  disk {
    interface    = "scsi10"
    datastore_id = "nas"
    size         = 10
    file_format  = "qcow2"
    aio          = "native"
    serial       = "LOGS"
  }

  disk {
    interface    = "virtio3"
    datastore_id = "local-lvm"
    size         = 1
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:92:E4:B1"
  }

  lifecycle {
    ignore_changes = [disk[4].size]
  }
}

import {
  to = proxmox_virtual_environment_vm.host_disk
  id = "alder/114"
}

resource "proxmox_virtual_environment_vm" "host_disk" {
  name          = "host-disk"
  node_name     = "alder"
  vm_id         = 114
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  disk {
    interface         = "scsi1"
    datastore_id      = ""
    path_in_datastore = "/dev/disk/by-id/ata-EXAMPLE_1234"
    size              = 3726
    backup            = false
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:1A:BB:61"
  }
}

import {
  to = proxmox_virtual_environment_vm.templated
  id = "alder/115"
}

resource "proxmox_virtual_environment_vm" "templated" {
  name          = "templated"
  node_name     = "alder"
  vm_id         = 115
  description   = "Costs $${var.price} or \u0024$${5} %%{ if x }\"quoted\" \\n C:\\temp"
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"
  boot_order    = ["scsi0"]

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:1A:C3:07"
  }
}

import {
  to = proxmox_virtual_environment_vm.markdown
  id = "alder/116"
}

resource "proxmox_virtual_environment_vm" "markdown" {
  name          = "markdown"
  node_name     = "alder"
  vm_id         = 116
  description   = <<-EOT
    # Überblick 概要 🚀

    - one
      - two "2"

    ```
    }
    ```
  EOT
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"
  boot_order    = ["scsi0"]

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:97:25:CA"
  }
}

import {
  to = proxmox_virtual_environment_vm.heredoc_trap
  id = "alder/117"
}

resource "proxmox_virtual_environment_vm" "heredoc_trap" {
  name          = "heredoc-trap"
  node_name     = "alder"
  vm_id         = 117
  description   = "first\nEOT\n\tresource \"x\" \"y\" {}\n \nlast\nline\n"
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"
  boot_order    = ["scsi0"]

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:B6:2F:E0"
  }

  lifecycle {
    ignore_changes = [description]
  }
}

import {
  to = proxmox_virtual_environment_vm.vm_1st_db_example_org
  id = "alder/118"
}

resource "proxmox_virtual_environment_vm" "vm_1st_db_example_org" {
  name            = "1st.db.example.org"
  node_name       = "alder"
  vm_id           = 118
  on_boot         = false
  protection      = true
  scsi_hardware   = "virtio-scsi-single"
  boot_order      = ["scsi0"]
  hotplug         = "disk,network"
  acpi            = false
  tablet_device   = false
  keyboard_layout = "de"

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:83:A3:47"
  }
}

import {
  to = proxmox_virtual_environment_vm.bare
  id = "alder/119"
}

resource "proxmox_virtual_environment_vm" "bare" {
  name          = "bare"
  node_name     = "alder"
  vm_id         = 119
  on_boot       = false
  scsi_hardware = "lsi"
  boot_order    = ["scsi0"]

  operating_system {}

  memory {}

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:94:C2:6B"
  }

  lifecycle {
    ignore_changes = [operating_system[0].type, scsi_hardware, memory[0].dedicated]
  }
}

import {
  to = proxmox_virtual_environment_vm.numa
  id = "alder/120"
}

resource "proxmox_virtual_environment_vm" "numa" {
  name          = "numa"
  node_name     = "alder"
  vm_id         = 120
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"
  boot_order    = ["scsi0"]

  operating_system {
    type = "l26"
  }

  cpu {
    type       = "x86-64-v2-AES"
    cores      = 2
    sockets    = 2
    hotplugged = 3
    limit      = 2
    units      = 200
    numa       = true
    affinity   = "0-3"
  }

  memory {
    dedicated = 2048
    hugepages = "2"
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:C2:E2:4E"
  }

  numa {
    device    = "numa0"
    cpus      = "0-1"
    memory    = 1024
    hostnodes = "0"
    policy    = "bind"
  }
}

import {
  to = proxmox_virtual_environment_vm.desktop
  id = "alder/121"
}

resource "proxmox_virtual_environment_vm" "desktop" {
  name          = "desktop"
  node_name     = "alder"
  vm_id         = 121
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"
  kvm_arguments = "-device example"

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "sata0"
    datastore_id = "ceph"
    size         = 16
  }

  cdrom {
    interface = "ide3"
    file_id   = "none"
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:F6:64:5F"
  }

  vga {
    type   = "qxl"
    memory = 32
  }

  audio_device {
    device = "ich9-intel-hda"
  }

  rng {
    source = "/dev/urandom"
  }

  watchdog {
    enabled = true
    action  = "reset"
  }

  smbios {
    manufacturer = "Acme"
    serial       = "S-1"
  }
}

import {
  to = proxmox_virtual_environment_vm.high_available
  id = "cedar/122"
}

# On the guest, but not expressed here: numa.
resource "proxmox_virtual_environment_vm" "high_available" {
  name          = "high-available"
  node_name     = "cedar"
  vm_id         = 122
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"
  boot_order    = ["scsi0"]

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:1B:BA:DF"
  }
}

import {
  to = proxmox_haresource.high_available
  id = "vm:122"
}

resource "proxmox_haresource" "high_available" {
  resource_id = "vm:${proxmox_virtual_environment_vm.high_available.vm_id}"
  state       = "started"
}

import {
  to = proxmox_virtual_environment_container.plain
  id = "alder/201"
}

resource "proxmox_virtual_environment_container" "plain" {
  node_name     = "alder"
  vm_id         = 201
  start_on_boot = false
  unprivileged  = true

  operating_system {
    template_file_id = ""
    type             = "debian"
  }

  memory {
    swap = 512
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  network_interface {
    name        = "eth0"
    bridge      = "vmbr0"
    mac_address = "BC:24:11:82:BC:59"
  }

  initialization {
    hostname = "plain"

    ip_config {
      ipv4 {
        address = "dhcp"
      }
    }
  }

  console {}
}

import {
  to = proxmox_virtual_environment_container.stopped_ct
  id = "cedar/202"
}

resource "proxmox_virtual_environment_container" "stopped_ct" {
  node_name     = "cedar"
  vm_id         = 202
  started       = false
  start_on_boot = false

  operating_system {
    template_file_id = ""
    type             = "debian"
  }

  memory {
    swap = 512
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  network_interface {
    name        = "eth0"
    bridge      = "vmbr0"
    mac_address = "BC:24:11:10:F4:44"
  }

  initialization {
    hostname = "stopped-ct"

    ip_config {
      ipv4 {
        address = "dhcp"
      }
    }
  }

  console {}
}

import {
  to = proxmox_virtual_environment_container.media
  id = "alder/203"
}

resource "proxmox_virtual_environment_container" "media" {
  node_name     = "alder"
  vm_id         = 203
  start_on_boot = false
  unprivileged  = true

  operating_system {
    template_file_id = ""
    type             = "debian"
  }

  memory {
    swap = 512
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  mount_point {
    volume = "/srv/media"
    path   = "/media"
  }

  mount_point {
    volume = "ceph:vm-203-disk-1"
    size   = "20G"
    path   = "/data"
    backup = true
  }

  network_interface {
    name        = "eth0"
    bridge      = "vmbr0"
    mac_address = "BC:24:11:FE:B8:77"
  }

  initialization {
    hostname = "media"

    ip_config {
      ipv4 {
        address = "dhcp"
      }
    }
  }

  features {
    nesting = true
    keyctl  = true
  }

  console {}
}

import {
  to = proxmox_virtual_environment_container.read_only
  id = "alder/204"
}

# On the guest, but not expressed here: the numbering of mp0, mp3.
resource "proxmox_virtual_environment_container" "read_only" {
  node_name     = "alder"
  vm_id         = 204
  start_on_boot = false
  unprivileged  = true

  operating_system {
    template_file_id = ""
    type             = "debian"
  }

  memory {
    swap = 512
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  mount_point {
    volume    = "/srv/share"
    path      = "/share"
    read_only = true
  }

  mount_point {
    volume = "ceph:vm-204-disk-1"
    size   = "2G"
    path   = "/logs"
  }

  network_interface {
    name        = "eth0"
    bridge      = "vmbr0"
    mac_address = "BC:24:11:BB:26:46"
  }

  initialization {
    hostname = "read-only"

    ip_config {
      ipv4 {
        address = "dhcp"
      }
    }
  }

  console {}
}

import {
  to = proxmox_virtual_environment_container.gateway
  id = "alder/205"
}

resource "proxmox_virtual_environment_container" "gateway" {
  node_name     = "alder"
  vm_id         = 205
  start_on_boot = false
  unprivileged  = true

  operating_system {
    template_file_id = ""
    type             = "debian"
  }

  memory {
    swap = 512
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  network_interface {
    name        = "eth0"
    bridge      = "vmbr0"
    mac_address = "BC:24:11:1B:45:78"
    firewall    = true
  }

  network_interface {
    name        = "eth1"
    bridge      = "vmbr1"
    mac_address = "BC:24:11:F5:4B:1C"
    vlan_id     = 30
    mtu         = 1400
  }

  network_interface {
    name        = "eth2"
    bridge      = "vmbr2"
    mac_address = "BC:24:11:D3:E5:5F"
  }

  initialization {
    hostname = "gateway"

    dns {
      domain  = "example.org"
      servers = ["192.0.2.53"]
    }

    ip_config {
      ipv4 {
        address = "192.0.2.5/24"
        gateway = "192.0.2.1"
      }
    }

    ip_config {
      ipv6 {
        address = "2001:db8::5/64"
        gateway = "2001:db8::1"
      }
    }
  }

  console {}
}

import {
  to = proxmox_virtual_environment_container.pooled
  id = "alder/206"
}

resource "proxmox_virtual_environment_container" "pooled" {
  node_name    = "alder"
  vm_id        = 206
  tags         = ["db", "prod"]
  protection   = true
  unprivileged = true

  operating_system {
    template_file_id = ""
    type             = "debian"
  }

  memory {
    swap = 512
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  network_interface {
    name        = "eth0"
    bridge      = "vmbr0"
    mac_address = "BC:24:11:7D:52:BA"
  }

  initialization {
    hostname = "pooled"

    ip_config {
      ipv4 {
        address = "dhcp"
      }
    }
  }

  console {}

  startup {
    order      = 2
    down_delay = 60
  }
}

import {
  to = proxmox_pool_membership.pooled
  id = "shop/vm/206"
}

resource "proxmox_pool_membership" "pooled" {
  pool_id = "shop"
  vm_id   = proxmox_virtual_environment_container.pooled.vm_id
}

import {
  to = proxmox_virtual_environment_container.noted
  id = "alder/207"
}

resource "proxmox_virtual_environment_container" "noted" {
  node_name     = "alder"
  vm_id         = 207
  description   = "Owner: \"ops\" $${team}"
  start_on_boot = false
  unprivileged  = true

  operating_system {
    template_file_id = ""
    type             = "debian"
  }

  memory {
    swap = 512
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  network_interface {
    name        = "eth0"
    bridge      = "vmbr0"
    mac_address = "BC:24:11:C3:4D:A9"
  }

  initialization {
    hostname = "noted"

    ip_config {
      ipv4 {
        address = "dhcp"
      }
    }
  }

  console {}
}

import {
  to = proxmox_virtual_environment_container.long_note
  id = "alder/208"
}

resource "proxmox_virtual_environment_container" "long_note" {
  node_name     = "alder"
  vm_id         = 208
  description   = <<-EOT
    Première ligne

      indented
    last
  EOT
  start_on_boot = false
  unprivileged  = true

  operating_system {
    template_file_id = ""
    type             = "debian"
  }

  memory {
    swap = 512
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  network_interface {
    name        = "eth0"
    bridge      = "vmbr0"
    mac_address = "BC:24:11:BF:E2:DC"
  }

  initialization {
    hostname = "long-note"

    ip_config {
      ipv4 {
        address = "dhcp"
      }
    }
  }

  console {}
}

import {
  to = proxmox_virtual_environment_container.tuned
  id = "alder/209"
}

resource "proxmox_virtual_environment_container" "tuned" {
  node_name     = "alder"
  vm_id         = 209
  start_on_boot = false
  unprivileged  = true

  operating_system {
    template_file_id = ""
    type             = "debian"
  }

  cpu {
    cores = 4
    limit = 2
    units = 512
  }

  memory {
    dedicated = 4096
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  network_interface {
    name        = "eth0"
    bridge      = "vmbr0"
    mac_address = "BC:24:11:89:57:59"
  }

  initialization {
    hostname = "tuned"

    ip_config {
      ipv4 {
        address = "dhcp"
      }
    }
  }

  console {
    type      = "shell"
    tty_count = 1
  }
}

import {
  to = proxmox_virtual_environment_container.transcoder
  id = "alder/210"
}

resource "proxmox_virtual_environment_container" "transcoder" {
  node_name     = "alder"
  vm_id         = 210
  start_on_boot = false
  unprivileged  = true

  operating_system {
    template_file_id = ""
    type             = "ubuntu"
  }

  memory {
    swap = 512
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  network_interface {
    name        = "eth0"
    bridge      = "vmbr0"
    mac_address = "BC:24:11:3E:A7:62"
  }

  initialization {
    hostname = "transcoder"

    ip_config {
      ipv4 {
        address = "dhcp"
      }
    }
  }

  features {
    fuse  = true
    mount = ["nfs", "cifs"]
  }

  device_passthrough {
    path = "/dev/dri/renderD128"
    gid  = 104
  }

  console {}
}

import {
  to = proxmox_virtual_environment_container.linked_ct
  id = "alder/211"
}

resource "proxmox_virtual_environment_container" "linked_ct" {
  node_name     = "alder"
  vm_id         = 211
  start_on_boot = false
  unprivileged  = true

  operating_system {
    template_file_id = ""
    type             = "debian"
  }

  memory {
    swap = 512
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  network_interface {
    name        = "eth0"
    bridge      = "vmbr0"
    mac_address = "BC:24:11:94:FE:D8"
  }

  initialization {
    hostname = "linked-ct"

    ip_config {
      ipv4 {
        address = "dhcp"
      }
    }
  }
}

import {
  to = proxmox_virtual_environment_container.unmanaged
  id = "alder/212"
}

resource "proxmox_virtual_environment_container" "unmanaged" {
  node_name     = "alder"
  vm_id         = 212
  start_on_boot = false
  unprivileged  = true

  memory {
    swap = 512
  }

  disk {
    datastore_id = "local"
    size         = 4
    acl          = true
  }

  initialization {
    hostname = "unmanaged"
  }

  console {}
}

import {
  to = proxmox_virtual_environment_vm.vm_template
  id = "alder/9000"
}

resource "proxmox_virtual_environment_vm" "vm_template" {
  name          = "vm-template"
  node_name     = "alder"
  vm_id         = 9000
  template      = true
  started       = false
  on_boot       = false
  scsi_hardware = "virtio-scsi-single"
  boot_order    = ["scsi0"]

  operating_system {
    type = "l26"
  }

  memory {
    dedicated = 2048
  }

  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    size         = 8
  }

  network_device {
    bridge      = "vmbr0"
    mac_address = "BC:24:11:3D:DB:EF"
  }
}

import {
  to = proxmox_virtual_environment_container.ct_template
  id = "alder/9001"
}

resource "proxmox_virtual_environment_container" "ct_template" {
  node_name     = "alder"
  vm_id         = 9001
  template      = true
  start_on_boot = false
  unprivileged  = true

  operating_system {
    template_file_id = ""
    type             = "debian"
  }

  memory {
    swap = 512
  }

  disk {
    datastore_id = "ceph"
    size         = 8
  }

  network_interface {
    name        = "eth0"
    bridge      = "vmbr0"
    mac_address = "BC:24:11:14:27:DE"
  }

  initialization {
    hostname = "ct-template"

    ip_config {
      ipv4 {
        address = "dhcp"
      }
    }
  }

  console {}
}
