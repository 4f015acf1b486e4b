// What the runs with real providers record of a guest, and how the replay puts it back.
const KEPT = /^(id|node_name|target_node|name|hostname|clone|disks?|efi_?disk|tpm_state|mount_?point|rootfs)$/;
const DRIVE = /^((ide|sata|scsi|virtio|mp|unused)\d+|efidisk0|tpmstate0|rootfs)$/;

const only = (object, keys) => Object.fromEntries(Object.entries(object).filter(([key]) => keys.test(key)));

export function attributesOf(state, label) {
  return only(state.resources.find(({ name }) => name === label).instances[0].attributes, KEPT);
}

export function guestOf(cluster, vmid) {
  const { type, status, config, pending, pendingDeletes } = cluster.guest(vmid);
  const drives = only(config, DRIVE);
  const sizes = Object.keys(drives).map((key) => [key, cluster.volumeOf(vmid, key).size]);
  return {
    type,
    status,
    boot: config.boot,
    drives,
    pending: only(pending, DRIVE),
    removals: [...pendingDeletes],
    sizes: Object.fromEntries(sizes),
  };
}

export function restoreGuest(cluster, { vmid, label }, { type, status, boot, drives, pending, sizes }) {
  cluster.addGuest({ vmid, type, status, name: label.replaceAll("_", "-"), config: { ...drives, boot } });
  Object.assign(cluster.guest(vmid).pending, pending);
  for (const [key, size] of Object.entries(sizes)) cluster.volumeOf(vmid, key).size = size;
}

export const UNHARMED = { stops: [], restarts: [], destroyed: [], freed: [], failedTasks: [] };
