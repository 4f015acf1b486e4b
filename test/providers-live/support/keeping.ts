import { writeData } from "../../push/keeping/data.ts";
import { gatedEnvironment } from "./batches.ts";
import { containerAddress, containerResource, liveRoot, TEMPLATES, vmAddress, vmResource } from "./index.ts";

const BPG_DISK = `disk {
    interface    = "scsi1"
    datastore_id = "ceph"
    file_format  = "raw"
    size         = 32
  }`;

const TELMATE_DISK = `      scsi1 {
        disk {
          storage = "ceph"
          size    = "32G"
        }
      }
`;

const BPG_MOUNT = `mount_point {
    volume = "ceph"
    size   = "32G"
    path   = "/data"
  }`;

const TELMATE_MOUNT = `mountpoint {
    key     = "0"
    slot    = 0
    storage = "ceph"
    mp      = "/data"
    size    = "32G"
  }`;

/** A guest with one data volume of 32 GiB. */
export const KINDS = {
  vm: {
    slot: "scsi1",
    address: vmAddress,
    block: (provider, { extra = "", ...options }) =>
      provider.name === "bpg"
        ? vmResource(provider, { ...options, extra: `${BPG_DISK}\n  ${extra}` })
        : vmResource(provider, { ...options, extra }).replace(/^ {4}\}\n {2}\}\n/m, `${TELMATE_DISK}$&`),
  },
  container: {
    slot: "mp0",
    address: containerAddress,
    block: (provider, { extra = "", ...options }) =>
      containerResource(provider, {
        ...options,
        extra: `${provider.name === "bpg" ? BPG_MOUNT : TELMATE_MOUNT}\n  ${extra}`,
      }),
  },
};

const IMAGES = [
  ["= 9000", "= 9002"],
  ['"vm-template"', '"vm-template-2"'],
  ["debian-12", "debian-13"],
];

/** Applies `guests`, a list of `{kind, label, vmid, extra}`, and writes on their data volumes. */
export async function rootWithData(
  context,
  provider,
  guests,
  { cluster: options, change = (text) => text, ...rest } = {},
) {
  const main = change(guests.map(({ kind, ...each }) => KINDS[kind].block(provider, each)).join("\n"));
  const templates = [...TEMPLATES, { vmid: 9002, name: "vm-template-2", template: true }];
  const root = await liveRoot(context, provider, {
    files: { "main.tf": main },
    cluster: { guests: templates, ...options },
    ...rest,
  });
  const { cluster } = root;
  for (const name of ["debian-12", "debian-13"]) cluster.addVolume(`local:vztmpl/${name}.tar.zst`);
  const gated = gatedEnvironment(provider, cluster);
  const run = (argv, more) => root.tfpx([...argv, "-no-color"], { env: gated, ...more });
  // The gate keeps a provider that chooses VMIDs away from the fixed ones.
  const first = await run(["apply", "--yes"]);
  if (first.status !== 0) throw new Error(first.stderr);
  const vmidOf = (label) => cluster.guests().find(({ config }) => (config.name ?? config.hostname) === label).vmid;
  const written = writeData(
    cluster,
    guests.map(({ kind, label }) => [vmidOf(label), KINDS[kind].slot]),
  );
  cluster.clearRecord();
  return {
    ...root,
    gated,
    written,
    addresses: guests.map(({ kind, label }) => KINDS[kind].address(provider, label)),
    tfpxGated: run,
    keep: (...args) => run(["apply", "--keep-data", "--yes", ...args]),
    /** Gives every guest the other of two templates. */
    changeTemplate() {
      const swap = (text, [one, other]) =>
        text.includes(one) ? text.replaceAll(one, other) : text.replaceAll(other, one);
      root.write({ "main.tf": IMAGES.reduce(swap, root.read("main.tf")) });
    },
  };
}
