// Guests as people make them by hand, in PVE's own spelling.
const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIC1xFkK3JrBEAWJ8qfusMvXIUw+xkDzE2wIlhxeSGkiB ops@example.org";
const base64 = (text) => Buffer.from(text).toString("base64");

const VMS = {
  plain: {},
  stopped: { status: "stopped", node: "birch" },
  win11: {
    config: {
      ostype: "win11",
      bios: "ovmf",
      machine: "pc-q35-8.1",
      cpu: "host,flags=+aes;-pcid",
      cores: 4,
      memory: 8192,
      balloon: 2048,
      agent: "1,fstrim_cloned_disks=1",
      localtime: 1,
      efidisk0: "ceph:vm-103-disk-0,efitype=4m,pre-enrolled-keys=1,size=528K",
      tpmstate0: "ceph:vm-103-disk-1,size=4M,version=v2.0",
      scsi0: "ceph:vm-103-disk-2,cache=writeback,discard=on,iothread=1,size=64G,ssd=1",
      ide0: "local:iso/virtio-win.iso,media=cdrom,size=612812K",
      ide2: "local:iso/win11.iso,media=cdrom,size=5G",
      boot: "order=scsi0;ide2;net0",
      net0: "e1000,bridge=vmbr0,firewall=1",
    },
  },
  "uefi-local": {
    config: {
      bios: "ovmf",
      efidisk0: "local-lvm:vm-104-disk-0,size=4M",
      tpmstate0: "local-lvm:vm-104-disk-1,size=4M,version=v2.0",
      scsi0: "local-lvm:vm-104-disk-2,size=32G",
    },
  },
  gpu: {
    config: {
      machine: "q35",
      cpu: "host,hidden=1",
      hostpci0: "0000:01:00,pcie=1,x-vga=1",
      hostpci2: "mapping=nic,rombar=0",
      vga: "none",
    },
  },
  usb: { config: { usb0: "host=1a86:7523", usb1: "host=1-2,usb3=1", usb2: "mapping=zigbee", usb3: "spice" } },
  "linked-clone": { config: { scsi0: "ceph:base-9000-disk-0/vm-107-disk-0,size=8G" } },
  "linked-file": { config: { virtio0: "nas:9000/base-9000-disk-0.qcow2/108/vm-108-disk-0.qcow2,size=8G" } },
  router: {
    config: {
      net0: "virtio,bridge=vmbr0,queues=4",
      net1: "virtio,bridge=vmbr1,tag=20,firewall=1,mtu=9000",
      net2: "vmxnet3,bridge=vmbr2,link_down=1,rate=12",
      net3: "virtio,bridge=vmbr3,trunks=10;20",
      onboot: 1,
      startup: "order=1,up=30",
    },
  },
  "card-gap": { config: { net0: undefined, net2: "virtio,bridge=vmbr1" } },
  "cloud-init": {
    tags: "web;prod",
    pool: "shop",
    config: {
      ide2: "ceph:cloudinit",
      scsi0: "ceph:20",
      ciuser: "ops",
      cipassword: "hunter2-hunter2",
      sshkeys: encodeURIComponent(`${KEY}\n`),
      ipconfig0: "ip=192.0.2.11/24,gw=192.0.2.1,ip6=auto",
      nameserver: "192.0.2.53 192.0.2.54",
      searchdomain: "example.org",
      serial0: "socket",
      vga: "serial0",
      agent: "enabled=1",
    },
  },
  snippets: {
    config: {
      ide3: "nas:cloudinit",
      scsi0: "ceph:8",
      cicustom: "user=local:snippets/user.yaml,vendor=local:snippets/vendor.yaml",
      ciupgrade: 0,
      ipconfig1: "ip=dhcp",
      hookscript: "local:snippets/hook.sh",
    },
  },
  "many-disks": {
    config: {
      scsi0: "ceph:vm-113-disk-0,size=1T",
      scsi2: "ceph:vm-113-disk-1,backup=0,replicate=0,size=2252M",
      scsi10: "nas:113/vm-113-disk-2.qcow2,aio=native,serial=LOGS,size=10G",
      sata1: "ceph:vm-113-disk-3,iops_rd=500,mbps_wr=40,size=4G",
      virtio3: "local-lvm:vm-113-disk-4,size=512M",
      unused0: "ceph:vm-113-disk-5",
    },
  },
  "host-disk": { config: { scsi0: "ceph:8", scsi1: "/dev/disk/by-id/ata-EXAMPLE_1234,backup=0,size=3907018584K" } },
  templated: { config: { description: 'Costs ${var.price} or $${5} %{ if x }"quoted" \\n C:\\temp' } },
  markdown: { config: { description: '# Überblick 概要 🚀\n\n- one\n  - two "2"\n\n```\n}\n```' } },
  "heredoc-trap": { config: { description: 'first\nEOT\n\tresource "x" "y" {}\n \nlast\r\nline' } },
  "1st.db.example.org": { config: { protection: 1, tablet: 0, acpi: 0, keyboard: "de", hotplug: "disk,network" } },
  bare: { config: { memory: undefined, ostype: undefined, scsihw: undefined, cores: undefined, sockets: undefined } },
  numa: {
    config: {
      numa: 1,
      sockets: 2,
      cores: 2,
      vcpus: 3,
      cpulimit: 2,
      cpuunits: 200,
      affinity: "0-3",
      cpu: "x86-64-v2-AES",
      hugepages: "2",
      numa0: "cpus=0-1,hostnodes=0,memory=1024,policy=bind",
    },
  },
  desktop: {
    config: {
      vga: "qxl,memory=32",
      audio0: "device=ich9-intel-hda,driver=spice",
      rng0: "source=/dev/urandom",
      watchdog: "model=i6300esb,action=reset",
      ide3: "none,media=cdrom",
      sata0: "ceph:16",
      args: "-device example",
      smbios1: `base64=1,manufacturer=${base64("Acme")},serial=${base64("S-1")},uuid=3f1d7c0e-9b3a-4d6f-8e2c-1b0a9d8c7e6f`,
    },
  },
  "high-available": { ha: true, node: "cedar", config: { numa: 1 } },
};

const CONTAINERS = {
  plain: {},
  "stopped-ct": { status: "stopped", node: "cedar", config: { unprivileged: undefined, cores: undefined } },
  media: {
    config: {
      mp0: "/srv/media,mp=/media",
      mp1: "ceph:vm-203-disk-1,mp=/data,backup=1,size=20G",
      features: "nesting=1,keyctl=1",
    },
  },
  "read-only": { config: { mp0: "/srv/share,mp=/share,ro=1", mp3: "ceph:vm-204-disk-1,mp=/logs,size=2G" } },
  gateway: {
    config: {
      net0: "name=eth0,bridge=vmbr0,ip=192.0.2.5/24,gw=192.0.2.1,firewall=1",
      net1: "name=eth1,bridge=vmbr1,tag=30,mtu=1400",
      net2: "name=eth2,bridge=vmbr2,ip6=2001:db8::5/64,gw6=2001:db8::1",
      nameserver: "192.0.2.53",
      searchdomain: "example.org",
    },
  },
  pooled: { pool: "shop", tags: "db;prod", config: { onboot: 1, startup: "order=2,down=60", protection: 1 } },
  noted: { config: { description: 'Owner: "ops" ${team}\n' } },
  "long-note": { config: { description: "Première ligne\n\n  indented\nlast\n" } },
  tuned: {
    config: { cores: 4, cpulimit: 2, cpuunits: 512, memory: 4096, swap: 0, cmode: "shell", tty: 1, console: 1 },
  },
  transcoder: { config: { dev0: "/dev/dri/renderD128,gid=104", features: "fuse=1,mount=nfs;cifs", ostype: "ubuntu" } },
  "linked-ct": { config: { rootfs: "ceph:base-9001-disk-0/vm-211-disk-0,size=8G", console: 1 } },
  unmanaged: { config: { ostype: "unmanaged", rootfs: "local:212/vm-212-disk-0.raw,acl=1,size=4G", net0: undefined } },
};

export const FLEET = [
  ...Object.entries(VMS).map(([name, spec], index) => ({ vmid: 101 + index, name, ...spec })),
  ...Object.entries(CONTAINERS).map(([name, spec], index) => ({ vmid: 201 + index, type: "lxc", name, ...spec })),
  { vmid: 9000, name: "vm-template", template: true },
  { vmid: 9001, name: "ct-template", template: true, type: "lxc" },
];

const NUMA_NODE = "cpus=0,memory=1024,hostnodes=0,policy=bind";

/** PVE accepts each of these, and bpg 0.111.1 fails the whole plan on a block that is written without care, or on any. */
export const AWKWARD = [
  { vmid: 301, name: "numa-default-cpu", config: { numa: 1, numa0: NUMA_NODE, memory: 1024 } },
  { vmid: 302, name: "numa-off", config: { numa0: NUMA_NODE, memory: 1024 } },
  { vmid: 303, name: "memory-options", config: { memory: "current=1024" } },
  { vmid: 304, name: "slow-disk", config: { scsi0: "ceph:vm-304-disk-0,mbps_rd=10.5,size=8G" } },
  { vmid: 305, name: "limited", type: "lxc", config: { cpulimit: 0.5, cores: undefined } },
  {
    vmid: 306,
    name: "member",
    type: "lxc",
    pool: "shop",
    ha: { state: "started", comment: 'the "${shop}"', max_restart: 3 },
  },
];
