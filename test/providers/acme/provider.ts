// A provider that does not exist, described as a real one would be. Its shapes are unlike those of the real ones.
import { elementsAt, sizeIn, textIn } from "../../../src/providers/attributes.ts";
import { label, sizeInGib, storage } from "../../../src/providers/disk-fields.ts";
import { derived, devices, flag, integer, local, text } from "../../../src/providers/fields.ts";
import { isStarted, node, vmid } from "../../../src/providers/guest-fields.ts";
import { guestTypes } from "../../../src/providers/table.ts";
import { CREATE_ONLY, REPLACE, RESTART } from "../../../src/providers/values.ts";

const machine = {
  names: ["proxmox_acme_machine"],
  kind: "qemu",
  fields: {
    title: text("name"),
    host: { ...node, ...REPLACE },
    number: vmid,
    powered: derived(isStarted, { default: true }),
    ram_mib: integer("memory.current", { default: 1024, absent: 512, ...RESTART }),
    image: local(undefined, CREATE_ONLY),
    drive: devices(
      ({ config }) => config.slots("volume"),
      { bay: label(({ slot }) => slot), store: storage(), gib: sizeInGib(), saved: flag("backup", { default: true }) },
      { holdsDisks: true },
    ),
  },
  leftOut: "id",
  disks: {
    read: (attributes) =>
      elementsAt(attributes, ["drive"]).map(({ path, values }) => ({
        slot: textIn(values.bay) ?? "",
        kind: "volume",
        path,
        values,
        storage: textIn(values.store),
        bytes: sizeIn(values.gib),
      })),
    schemaOf: () => ({ blocks: ["drive"], effects: { smaller: "fail", larger: "grow", undeclared: "detach" } }),
    hazards: () => ({ detaches: "always" }),
  },
  nodeArguments: ["host"],
  nodeOutputs: [],
  vmidArgument: "number",
  nameArgument: "title",
  read: ({ number, host, title }) => (number && host ? { vmid: number, node: host, name: title, macs: [] } : undefined),
  identity: (guest) => ({ id: `m-${guest.vmid}`, number: guest.vmid, host: guest.node }),
  attributesOn: (host) => ({ host }),
  forecast: ({ live, accepts }) => (accepts(live) ? "nothing" : "replace"),
  volumes: () => [],
  oldest: "1.0.0",
};

const jail = {
  ...machine,
  names: ["proxmox_acme_jail"],
  kind: "lxc",
  fields: { title: text("hostname"), host: machine.fields.host, number: vmid },
  disks: undefined,
};

export const acme = {
  name: "acme",
  connection: {
    names: { endpoint: ["url", "ACME_URL"], insecure: ["trusting", "ACME_TRUSTING"], token: ["key", "ACME_KEY"] },
  },
  guestTypes: guestTypes(machine, jail),
  fileTypes: new Map(),
  idHolders: new Map(),
  haTypes: new Map(),
  otherTypes: new Set(),
  importer: {
    source: "acme/proxmox",
    recommended: { version: "1.2.0", constraint: "~> 1.2" },
    writes: { qemu: machine, lxc: jail },
    importId: (guest) => `m-${guest.vmid}`,
    providerBlock: (url) => ({ url }),
    readingArguments: () => ({}),
  },
  versionFromState: () => undefined,
  skipsVerificationByDefault: () => false,
  traits: () => ({ confirmsVmids: false, failsOnWarnings: false, deadlinesMs: {} }),
};
