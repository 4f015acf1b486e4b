locals {
  node = "alder"
}
resource "proxmox_virtual_environment_vm" "vm" {
  name      = "vm"
  node_name = local.node
  vm_id     = 101
  clone {
    vm_id     = 9000
    node_name = "alder"
  }
  disk {
    interface    = "scsi0"
    datastore_id = "ceph"
    file_format  = "raw"
    size         = 8
  }
  network_device {
    bridge = "vmbr0"
  }
}
resource "proxmox_virtual_environment_container" "ct" {
  node_name    = local.node
  vm_id        = 201
  unprivileged = true
  operating_system {
    template_file_id = "local:vztmpl/debian-12.tar.zst"
    type             = "debian"
  }
  disk {
    datastore_id = "ceph"
    size         = 8
  }
  initialization {
    hostname = "ct"
  }
  network_interface {
    name = "eth0"
  }
}
resource "proxmox_virtual_environment_firewall_options" "vm" {
  node_name = proxmox_virtual_environment_vm.vm.node_name
  vm_id     = proxmox_virtual_environment_vm.vm.vm_id
  enabled   = true
}
resource "proxmox_virtual_environment_firewall_rules" "vm" {
  node_name = local.node
  vm_id     = proxmox_virtual_environment_vm.vm.vm_id
  rule {
    type   = "in"
    action = "ACCEPT"
    dport  = "22"
  }
}
resource "proxmox_virtual_environment_firewall_alias" "ct" {
  node_name    = "alder"
  container_id = proxmox_virtual_environment_container.ct.vm_id
  name         = "gateway"
  cidr         = "192.0.2.1"
}
resource "proxmox_virtual_environment_firewall_ipset" "ct" {
  node_name    = proxmox_virtual_environment_container.ct.node_name
  container_id = proxmox_virtual_environment_container.ct.vm_id
  name         = "admins"
  cidr {
    name = "192.0.2.0/24"
  }
}
resource "proxmox_virtual_environment_haresource" "vm" {
  resource_id = "vm:${proxmox_virtual_environment_vm.vm.vm_id}"
}
resource "proxmox_replication" "vm" {
  id     = "${proxmox_virtual_environment_vm.vm.vm_id}-0"
  type   = "local"
  target = "birch"
}
