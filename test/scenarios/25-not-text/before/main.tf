resource "random_shuffle" "nodes" {
  input = ["alder", "birch"]
}

resource "proxmox_vm_qemu" "worker" {
  count       = 2
  target_node = random_shuffle.nodes.result[count.index]
}
