// What bpg's guest types share.

import * as z from "zod/mini";
import type { JsonObject } from "../../terraform/state.ts";
import {
  blocks,
  caveat,
  createTimeoutMs,
  elementsAt,
  filesNeeded,
  hasBlock,
  lowerCased,
  optionalText,
  sizeIn,
  textIn,
} from "../attributes.ts";
import { block, derived, device, integer, local, text, words } from "../fields.ts";
import { paragraphs } from "../guest-fields.ts";
import type { Caveat, DeclaredDisk, Field, Forecast, GuestSchema, Situation, StoredGuest } from "../schema.ts";
import { CREATE_ONLY, LINES } from "../values.ts";
import { isBefore, type Version } from "../version.ts";

/** The first version for which tfpx writes blocks and changes disks. */
export const OLDEST = "0.57.0";

/** The plugin SDK cuts a container's creation short after this, whatever its arguments say. */
export const LONGEST_CONTAINER_MS = 20 * 60_000;

/** Types built on the plugin framework also go by a short name. */
export function bothNames(name: string): [long: string, short: string] {
  return [`proxmox_virtual_environment_${name}`, `proxmox_${name}`];
}

const cards = blocks({ mac_address: optionalText });

const guestSchema = z.object({
  // `vm_id` can be -1 or unset; `id` is always the VMID.
  id: z.coerce.number().check(z.minimum(1)),
  node_name: z.string().check(z.minLength(1)),
  name: optionalText,
  initialization: blocks({ hostname: optionalText }),
  smbios: blocks({ uuid: optionalText }),
  network_device: cards,
  network_interface: cards,
});

function read(attributes: JsonObject): StoredGuest | undefined {
  const { data } = guestSchema.safeParse(attributes);
  return (
    data && {
      vmid: data.id,
      node: data.node_name,
      name: data.name ?? data.initialization[0]?.hostname,
      uuid: data.smbios[0]?.uuid?.toLowerCase(),
      macs: lowerCased([...data.network_device, ...data.network_interface].map((card) => card.mac_address)),
    }
  );
}

/** For a type whose Read asks only the node in state. */
export function askingStoredNode({ stored, live, accepts, isOnline }: Situation, ifChanged: Forecast): Forecast {
  if (stored !== live) return isOnline(stored) ? "duplicate" : "fail-node-down";
  return accepts(live) ? "nothing" : ifChanged;
}

export function deadlineMs(planned: JsonObject, longest = Number.POSITIVE_INFINITY): number | undefined {
  const seconds = Number(planned[hasBlock(planned, "clone") ? "timeout_clone" : "timeout_create"]);
  return seconds ? Math.min(seconds * 1000, longest) : createTimeoutMs(planned);
}

export const common = {
  nodeArguments: ["node_name"],
  nodeOutputs: [],
  vmidArgument: "vm_id",
  read,
  identity: ({ vmid, node }) => ({ id: String(vmid), vm_id: vmid, node_name: node }),
  attributesOn: (node) => ({ node_name: node }),
  volumes: ({ initialization, cdrom, hook_script_file_id, disk, operating_system }) => [
    ...filesNeeded("start", initialization, cdrom, hook_script_file_id),
    ...filesNeeded("rebuild", disk, operating_system),
  ],
  clone: () => ({ vmid: "clone[0].vm_id", node: "clone[0].node_name", looksOn: "own-node" }),
  deadlineMs,
  inherits: (attributes) => hasBlock(attributes, "clone"),
} satisfies Partial<GuestSchema>;

export const cloneFields = { vm_id: local(), node_name: local(""), datastore_id: local("") };

export const fileAtCreation = { ...CREATE_ONLY, isFile: true, isComputed: true };

/** The provider tidies the description in a block but not the one it reads, so an untidy one can never match. */
export function description(ending: string): Field {
  return derived(
    ({ config, ignored, path }) => {
      const value = config.text("description") ?? "";
      const tidy = value.trim().replaceAll("\r\n", "\n");
      if (value !== "" && value !== tidy + ending) ignored.push(path);
      return paragraphs(tidy);
    },
    { setting: "description", type: LINES },
  );
}

export const VANISHING = { isOnlyOptions: true, vanishes: true };

export const startup = device(
  "startup",
  {
    order: integer("order", { default: -1 }),
    up_delay: integer("up", { default: -1 }),
    down_delay: integer("down", { default: -1 }),
  },
  VANISHING,
);

export const dns = block(
  { domain: text("searchdomain"), servers: words("nameserver", { rivals: ["server"], rejectsZero: true }) },
  VANISHING,
);

export const addresses = {
  ipv4: block({ address: text("ip"), gateway: text("gw") }, VANISHING),
  ipv6: block({ address: text("ip6"), gateway: text("gw6") }, VANISHING),
};

export function onlyDisk(attributes: JsonObject, name: string, slot: string): DeclaredDisk[] {
  return elementsAt(attributes, [name]).map(({ path, values }) => ({
    slot,
    kind: "volume",
    path,
    values,
    storage: textIn(values.datastore_id),
    bytes: sizeIn(values.size),
    volume: textIn(values.path_in_datastore),
  }));
}

export function readOnly(version: Version): Caveat | undefined {
  if (!isBefore(version, OLDEST)) return undefined;
  return caveat(
    `tfpx changes no disks under bpg/proxmox before ${OLDEST}`,
    `Upgrade the provider to ${OLDEST} or later.`,
  );
}
