export function isDriveSlot(key: string): boolean {
  return /^((ide|sata|scsi|virtio|efidisk|tpmstate|unused|mp)\d+|rootfs)$/.test(key);
}

interface Volume {
  readonly id: string;
  readonly storage: string;
  readonly isCloudInit: boolean;
  /** Asks PVE to allocate: `ceph:32`, `ceph:cloudinit`. */
  readonly isRequest: boolean;
  readonly isImport: boolean;
}

/** The guest's own volume in a drive string. Not an ISO, an empty drive or a host path. */
export function volumeIn(text: string): Volume | undefined {
  const [, id, storage, name = ""] = /(?:^|,)(?:file=|volume=)?(([A-Za-z][\w.-]*):([^,]+))/.exec(text) ?? [];
  const isCloudInit = /(^|-)cloudinit(\.\w+)?$/.test(name);
  if (!id || !storage || (/(^|,)media=cdrom/.test(text) && !isCloudInit)) return undefined;
  const isRequest = /^([\d.]+|cloudinit)$/.test(name);
  return { id, storage, isCloudInit, isRequest, isImport: /(^|,)import-from=/.test(text) };
}
