output "web" {
  value = {
    id      = proxmox_vm_qemu.web.id
    address = proxmox_vm_qemu.web.default_ipv4_address
    mac     = proxmox_vm_qemu.web.network[0].macaddr
    memory  = proxmox_vm_qemu.web.memory
    tags    = proxmox_vm_qemu.web.tags
  }
}

output "dns" {
  value = "${proxmox_lxc.dns.hostname} (${proxmox_lxc.dns.vmid}) at ${proxmox_lxc.dns.network[0].ip}"
}
