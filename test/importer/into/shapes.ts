// Root modules with one VM and one container each, and guests made by hand that differ from those in many settings.
// «→text» marks what importing them adds.
import { BPG, requirementsOf, TELMATE } from "../../providers-live/support/providers.ts";

export const BY_HAND = [
  {
    vmid: 150,
    name: "shop",
    node: "birch",
    tags: "web",
    config: {
      memory: 4096,
      cores: 4,
      cpu: "host",
      onboot: 1,
      scsi0: "ceph:vm-150-disk-0,size=20G",
      scsi1: "ceph:vm-150-disk-1,size=50G",
      net0: "virtio,bridge=vmbr0",
      net1: "virtio,bridge=vmbr1,tag=20",
    },
  },
  {
    vmid: 250,
    type: "lxc",
    name: "dns",
    node: "cedar",
    config: {
      memory: 1024,
      cores: 2,
      console: 1,
      unprivileged: 1,
      rootfs: "ceph:vm-250-disk-0,size=16G",
      net0: "name=eth0,bridge=vmbr0,ip=10.0.0.53/24",
    },
  },
];

const BPG_MODULE = `${requirementsOf(BPG)}
variable "name" {}
variable "vm" {
  type = object({
    id    = number
    node  = optional(string, "alder")
    gb    = optional(number, 2)
    cores = optional(number, 1)
    tags  = optional(list(string), [])
    disks = optional(map(number), { scsi0 = 8 })
    nics  = optional(list(object({ bridge = string, vlan = optional(number) })), [{ bridge = "vmbr0" }])
  })
}

resource "proxmox_virtual_environment_vm" "this" {
  name          = var.name
  node_name     = var.vm.node
  vm_id         = var.vm.id
  tags          = var.vm.tags
  scsi_hardware = "virtio-scsi-single"

  clone {
    vm_id     = 9000
    node_name = "alder"
  }
  cpu {
    cores = var.vm.cores
    type  = "host"
  }
  memory {
    dedicated = var.vm.gb * 1024
  }
  dynamic "disk" {
    for_each = var.vm.disks
    content {
      interface    = disk.key
      datastore_id = "ceph"
      size         = disk.value
    }
  }
  dynamic "network_device" {
    for_each = var.vm.nics
    content {
      bridge  = network_device.value.bridge
      vlan_id = network_device.value.vlan
    }
  }
}
`;

const bpg = {
  "vm/main.tf": BPG_MODULE,
  "main.tf": `variable "vms" {}

module "vms" {
  source   = "./vm"
  for_each = var.vms
  name     = each.key
  vm       = each.value
}

resource "proxmox_virtual_environment_container" "cts" {
  for_each      = { for ct in yamldecode(file("containers.yaml")) : ct.name => ct }
  node_name     = each.value.node
  vm_id         = each.value.id
  unprivileged  = true
  start_on_boot = try(each.value.onboot, true)

  operating_system {
    template_file_id = "local:vztmpl/debian-12.tar.zst"
    type             = "debian"
  }
  cpu {
    cores = try(each.value.cores, 1)
  }
  memory {
    dedicated = each.value.memory
    swap      = 512
  }
  disk {
    datastore_id = "ceph"
    size         = try(each.value.disk, 8)
  }
  initialization {
    hostname = each.key
    ip_config {
      ipv4 {
        address = "\${each.value.ip}/24"
      }
    }
  }
  network_interface {
    name = "eth0"
  }
}
`,
  "terraform.tfvars": `vms = {
  # The first.
  wiki = {
    id = 101
    gb = 1
  }«→
  shop = {
    id    = 150
    node  = "birch"
    tags  = ["web"]
    cores = 4
    gb    = 4
    nics  = [{ bridge = "vmbr0" }, { bridge = "vmbr1", vlan = 20 }]
    disks = { scsi0 = 20, scsi1 = 50 }
  }»
}
`,
  "containers.yaml": `- name: mail # the first
  id: 201
  node: alder
  memory: 512
  ip: 10.0.0.25
«→- name: dns
  id: 250
  node: cedar
  memory: 1024
  ip: 10.0.0.53
  onboot: false
  cores: 2
  disk: 16
»`,
};

const telmate = {
  "main.tf": `locals {
  vms = {
    wiki = { id = 101, node = "alder", memory = 1024, disks = [{ slot = "scsi0", gb = 8 }], nics = [{ bridge = "vmbr0" }] }«→
    shop = { id = 150, node = "birch", memory = 4096, disks = [{ slot = "scsi0", gb = 20 }, { slot = "scsi1", gb = 50 }], nics = [{ bridge = "vmbr0" }, { bridge = "vmbr1", vlan = 20 }], tags = ["web"], onboot = true, cores = 4 }»
  }
}

resource "proxmox_vm_qemu" "vms" {
  for_each           = local.vms
  name               = each.key
  target_node        = each.value.node
  vmid               = each.value.id
  clone              = "vm-template"
  memory             = each.value.memory
  tags               = join(";", lookup(each.value, "tags", []))
  start_at_node_boot = lookup(each.value, "onboot", false)
  scsihw             = "virtio-scsi-single"
  qemu_os            = "l26"
  clone_wait         = 0
  additional_wait    = 0«→
  description        = lookup(local.tfpx_pins, "proxmox_vm_qemu.vms[\${each.key}].description", null)»

  cpu {
    cores = lookup(each.value, "cores", 1)
  }
  startup_shutdown {}
  dynamic "disk" {
    for_each = each.value.disks
    content {
      slot      = disk.value.slot
      storage   = "ceph"
      format    = "raw"
      size      = "\${disk.value.gb}G"
      replicate = «false→lookup(local.tfpx_pins, "proxmox_vm_qemu.vms[\${each.key}].disk[\${disk.key}].replicate", false)»
    }
  }
  dynamic "network" {
    for_each = each.value.nics
    content {
      id     = network.key
      model  = "virtio"
      bridge = network.value.bridge
      tag    = try(network.value.vlan, null)
    }
  }
}

resource "proxmox_lxc" "cts" {
  for_each     = jsondecode(file("containers.json"))
  hostname     = each.key
  target_node  = each.value.node
  vmid         = each.value.id
  ostemplate   = "local:vztmpl/debian-12.tar.zst"
  unprivileged = true
  cores        = «1→lookup(local.tfpx_pins, "proxmox_lxc.cts[\${each.key}].cores", 1)»
  memory       = each.value.memory
  swap         = 512
  start        = true«→
  cmode        = lookup(local.tfpx_pins, "proxmox_lxc.cts[\${each.key}].cmode", null)»

  rootfs {
    storage = "ceph"
    size    = "\${each.value.gb}G"
  }
  network {
    name   = "eth0"
    bridge = "vmbr0"
    ip     = each.value.ip
  }
}
`,
  "containers.json": `{
  "mail": {"id": 201, "node": "alder", "memory": 512, "gb": 8, "ip": "dhcp"}«→,
  "dns": {"id": 250, "node": "cedar", "memory": 1024, "gb": 16, "ip": "10.0.0.53/24"}»
}
`,
};

export const SHAPES = [
  { provider: BPG, marked: bpg, into: { 150: "module.vms", 250: "proxmox_virtual_environment_container.cts" } },
  { provider: TELMATE, marked: telmate, into: { 150: "proxmox_vm_qemu.vms", 250: "proxmox_lxc.cts" } },
];
