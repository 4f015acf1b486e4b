// Where each of Telmate's attributes is in bpg's resource, for references and for `ignore_changes`.
import { renderValue } from "../../../hcl/edit/render.ts";
import type { Field } from "../../schema.ts";
import { vm as telmateVm } from "../../telmate/vm.ts";
import { isBefore } from "../../version.ts";
import type { Given } from "../blocks.ts";
import { type Pair, readPair } from "../by-key.ts";
import type { Reading, TypeConversion, Versions } from "../schema.ts";
import { mayBeBlank, optionOf } from "../terms.ts";
import { SNIPPETS } from "./cloud-init.ts";
import { CONTAINER_BLOCKS, CREATION_ONLY, containerPairs } from "./container.ts";
import { PROVIDER_ONLY, VM_BLOCKS, vmPairs } from "./vm.ts";
import { diskPairs, isNumbered } from "./vm-disks.ts";

type Readers = Record<string, (block: string) => string>;
type Attributes = Pick<TypeConversion, "read" | "ignored">;

const at = (path: string) => (block: string) => `${block}.${path}`;
const ACCOUNT = "initialization[0].user_account";

/** An argument that the block does not surely set may be in a nested block that is not there. */
function readersOf(pairs: readonly Pair[], given?: Given): Readers {
  const readerOf = (pair: Pair) => (block: string) => {
    const { term } = given?.peek(pair.name) ?? {};
    const isThere = !pair.path.includes(".") || (term && !mayBeBlank(term));
    const text = readPair(pair, block);
    return isThere || text.startsWith("try(")
      ? text
      : `try(${text}, ${renderValue(pair.from.default ?? pair.from.type.zero)})`;
  };
  return Object.fromEntries(pairs.map((pair) => [pair.name, readerOf(pair)]));
}

function placeOf(kind: string): Readers {
  return {
    id: (guest) => `"\${${guest}.node_name}/${kind}/\${${guest}.vm_id}"`,
    vmid: at("vm_id"),
    target_node: at("node_name"),
    current_node: at("node_name"),
  };
}

/** The agent lists the addresses of every interface, the loopback's among them. */
function firstAddress(list: string, unwanted: string): (guest: string) => string {
  return (guest) => `try([for ip in flatten(${guest}.${list}) : ip if !can(regex("^(${unwanted})", ip))][0], "")`;
}

function listOf(list: string, attributes: Readers): Reading {
  const width = Math.max(...Object.keys(attributes).map(({ length }) => length));
  const entries = Object.entries(attributes).map(([name, read]) => `  ${name.padEnd(width)} = ${read("item")}`);
  return { text: [`[for item in ${list} : {`, ...entries, "}]"].join("\n"), blocks: { list, attributes } };
}

/** Version 3 takes the address that cloud-init was given, and asks the agent only without one. */
function addressOf(guest: string, given: Given, { from }: Versions): string {
  const fromAgent = firstAddress("ipv4_addresses", "127|169.254")(guest);
  const config = given.peek("ipconfig0")?.term;
  const address = config && optionOf(config, "ip");
  const hasNone = address ? address.constant === "dhcp" : given.args.size > 0;
  if (hasNone || isBefore(from, "3.0.0")) return fromAgent;
  const written = `${guest}.initialization[0].ip_config[0].ipv4[0].address`;
  if (address?.parts?.some((part) => typeof part === "string" && part.includes("/")))
    return `split("/", ${written})[0]`;
  return fromAgent.replace("try(", () => `try(regex("^[0-9.]+", ${written}), `);
}

const power = (guest: string): string => `(${guest}.started ? "running" : "stopped")`;

const VM_READERS: Readers = {
  ...placeOf("qemu"),

  default_ipv6_address: firstAddress("ipv6_addresses", "::1|fe80"),

  ssh_port: () => '"22"',
  vm_state: power,
  power_state: power,
  cipassword: at(`${ACCOUNT}[0].password`),
  boot: (guest) => `"order=\${join(";", ${guest}.boot_order)}"`,
};

function readVm(attribute: string, guest: string, given: Given, versions: Versions): Reading | undefined {
  if (/^(default_ipv4_address|ssh_host)$/.test(attribute)) return { text: addressOf(guest, given, versions) };
  if (attribute === "disk") {
    const numbered = isNumbered(given, versions);
    const place: Readers = numbered
      ? { type: (disk) => `regex("[a-z]+", ${disk}.interface)` }
      : { slot: at("interface") };
    const volume: Readers = { storage: at("datastore_id"), size: (disk) => `"\${${disk}.size}G"` };
    return listOf(`${guest}.disk`, { ...place, ...volume, ...readersOf(diskPairs(versions, numbered)) });
  }
  const target = attribute === "cpu" && given.args.has("cpu") ? undefined : VM_BLOCKS[attribute];
  if (target) {
    const isLowerCase = attribute === "network" && !isBefore(versions.from, "3.0.1-rc5");
    const mac: Readers = isLowerCase ? { macaddr: (card) => `lower(${card}.mac_address)` } : {};
    return listOf(`${guest}.${target}`, { ...readersOf(vmPairs(versions, attribute)), ...mac });
  }
  const number = /^ipconfig(\d+)$/.exec(attribute)?.[1];
  // What the block says is exact, where a string put together again might be in another order.
  const isPerInstance = /\b(each|count)\./.test(given.peek(attribute)?.term.text ?? "");
  if (number && isPerInstance) {
    const ipv4 = `${guest}.initialization[0].ip_config[${number}].ipv4[0]`;
    return { text: `trimsuffix("ip=\${${ipv4}.address},gw=\${${ipv4}.gateway}", ",gw=")` };
  }
  if (attribute === "sshkeys" && isPerInstance) return { text: `join("\\n", ${guest}.${ACCOUNT}[0].keys)` };
  // A block without arguments stands for several, so it does not show that this one is unset.
  if (
    given.args.size > 0 &&
    !given.args.has(attribute) &&
    `${PROVIDER_ONLY} clone sshkeys`.split(/\s+/).includes(attribute)
  )
    return { text: renderValue((telmateVm.fields[attribute] as Field | undefined)?.default ?? null) };
  const { sshkeys: _, ...paired } = readersOf(vmPairs(versions), given);
  const read = VM_READERS[attribute] ?? paired[attribute === "cpu" ? "cpu_type" : attribute];
  return read && { text: read(guest) };
}

function readContainer(attribute: string, guest: string, given: Given, versions: Versions): Reading | undefined {
  const target = CONTAINER_BLOCKS[attribute];
  if (!target) {
    const read = { ...readersOf(containerPairs(versions), given), ...placeOf("lxc") }[attribute];
    return read && { text: read(guest) };
  }
  const address = (path: string) => (card: string) => {
    const index = /\[([^[\]]+)\]$/.exec(card)?.[1] ?? `index(${guest}.${target}, ${card})`;
    return `${guest}.initialization[0].ip_config[${index}].${path}`;
  };
  const own: Record<string, Readers> = {
    network: { ip: address("ipv4[0].address"), gw: address("ipv4[0].gateway") },
    rootfs: { storage: at("datastore_id"), size: (disk) => `"\${${disk}.size}G"`, volume: at("path_in_datastore") },
    mountpoint: { size: at("size"), volume: at("volume") },
  };
  return listOf(`${guest}.${target}`, { ...readersOf(containerPairs(versions, attribute)), ...own[attribute] });
}

function ignoring(
  paths: Readonly<Record<string, string>>,
  blocks: Readonly<Record<string, string>>,
  pairsIn: (versions: Versions, block?: string) => Pair[],
): Attributes["ignored"] {
  return ([first, index, inner], versions) => {
    const name = String(first);
    const pathIn = (pairs: readonly Pair[], wanted: unknown): string | undefined =>
      pairs.find((pair) => pair.name === wanted)?.path.replaceAll(".", "[0].");
    const block = blocks[name];
    if (block && typeof index === "number") {
      const path = pathIn(pairsIn(versions, name), inner);
      if (path ?? inner === undefined) return [`${block}[${index}]${path ? `.${path}` : ""}`];
    }
    const [, number] = /^ipconfig(\d+)$/.exec(name) ?? [];
    if (number) return [`initialization[0].ip_config[${number}]`];
    const found = paths[name] ?? block ?? pathIn(pairsIn(versions), name);
    return found?.split(" ").filter(Boolean);
  };
}

function nowhere(names: string): Record<string, string> {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, ""]));
}

const SHARED = {
  target_node: "node_name",
  vmid: "vm_id",
  clone: "clone",
  startup: "startup",
  ...nowhere("id hastate hagroup current_node"),
};

export const vmAttributes: Attributes = {
  read: readVm,
  ignored: ignoring(
    {
      ...SHARED,
      ...nowhere(`${PROVIDER_ONLY} bootdisk ssh_host ssh_port default_ipv4_address default_ipv6_address unused_disk
        reboot_required linked_vmid pxe force_recreate_on_change_of`),
      target_nodes: "node_name",
      clone_id: "clone",
      full_clone: "clone",
      disk: "disk",
      disks: "disk cdrom initialization[0].datastore_id",
      iso: "cdrom",
      efidisk: "efi_disk",
      tpm_state: "tpm_state",
      smbios: "smbios",
      oncreate: "started",
      automatic_reboot: "reboot_after_update",
      cipassword: `${ACCOUNT}[0].password`,
      cloudinit_cdrom_storage: "initialization[0].datastore_id",
      cicustom: SNIPPETS.map((kind) => `initialization[0].${kind}_data_file_id`).join(" "),
    },
    VM_BLOCKS,
    vmPairs,
  ),
};

export const containerAttributes: Attributes = {
  read: readContainer,
  ignored: ignoring(
    {
      ...SHARED,
      ...nowhere(`${CREATION_ONLY} unused lock`),
      full: "clone",
      clone_storage: "clone",
      ostemplate: "operating_system[0].template_file_id",
      password: `${ACCOUNT}[0].password`,
      ssh_public_keys: `${ACCOUNT}[0].keys`,
      network: "network_interface initialization[0].ip_config",
    },
    CONTAINER_BLOCKS,
    containerPairs,
  ),
};
