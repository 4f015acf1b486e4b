output "web" {
  value = {
    id      = "${proxmox_virtual_environment_vm.web.node_name}/qemu/${proxmox_virtual_environment_vm.web.vm_id}"
    address = split("/", proxmox_virtual_environment_vm.web.initialization[0].ip_config[0].ipv4[0].address)[0]
    mac     = lower(proxmox_virtual_environment_vm.web.network_device[0].mac_address)
    memory  = proxmox_virtual_environment_vm.web.memory[0].dedicated
    tags    = try(join(";", proxmox_virtual_environment_vm.web.tags), "")
  }
}

output "dns" {
  value = "${proxmox_virtual_environment_container.dns.initialization[0].hostname} (${proxmox_virtual_environment_container.dns.vm_id}) at ${proxmox_virtual_environment_container.dns.initialization[0].ip_config[0].ipv4[0].address}"
}
