terraform {
  required_providers {
    proxmox = {
      source = "Telmate/proxmox"
    }
  }
}
