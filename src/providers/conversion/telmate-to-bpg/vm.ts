import { vm as bpgVm } from "../../bpg/vm.ts";
import { vm as telmateVm } from "../../telmate/vm.ts";
import { isBefore } from "../../version.ts";
import type { Draft, Given } from "../blocks.ts";
import { blockIn, carry, carryDefaults, type Pair, pairsOf } from "../by-key.ts";
import type { BlockContext, Versions } from "../schema.ts";
import { inline, itemsOf, joined, mayBe, operand, optionOf, optionPattern, optionsOf } from "../terms.ts";
import { convertCloudInit } from "./cloud-init.ts";
import {
  checkNumber,
  cloneBlock,
  cloneByName,
  drop,
  dropAloud,
  highAvailability,
  macAddress,
  positive,
  rename,
  startup,
  timeouts,
} from "./guest.ts";
import { convertDrives } from "./vm-disks.ts";

/** Telmate's nested blocks, and bpg's for the same PVE key. */
export const VM_BLOCKS: Readonly<Record<string, string>> = {
  cpu: "cpu",
  startup_shutdown: "startup",
  network: "network_device",
  serial: "serial_device",
  usb: "usb",
  pci: "hostpci",
  vga: "vga",
  rng: "rng",
};

/** They steer Telmate's waiting and its provisioning, and set nothing on the guest. */
export const PROVIDER_ONLY = `os_type additional_wait clone_wait ci_wait agent_timeout guest_agent_ready_timeout skip_ipv4
  skip_ipv6 define_connection_info force_create preprovision ssh_user ssh_private_key ssh_forward_ip
  automatic_reboot_severity`;

export function vmPairs(versions: Versions, block?: string): Pair[] {
  if (!block) return pairsOf(telmateVm.fields, bpgVm.fields, versions);
  const to = blockIn(bpgVm.fields, VM_BLOCKS[block] ?? "", versions.to);
  return pairsOf(blockIn(telmateVm.fields, block, versions.from).fields, to.fields, versions, to.key);
}

function placement(given: Given, draft: Draft, context: BlockContext): void {
  const [node, nodes] = [given.take("target_node"), given.take("target_nodes")];
  const first =
    nodes && (/^\[\s*("[^"]*")\s*,?\s*\]$/.exec(nodes.term.text)?.[1] ?? `tolist(${inline(nodes.term)})[0]`);
  if (node)
    draft.set("node_name", first ? `try(coalesce(${inline(node.term)}), ${first})` : node.term.text, node.origin);
  else if (first) draft.set("node_name", first, nodes.origin);
  if (first?.startsWith("tolist")) {
    context.ignore("node_name");
    context.warn(
      given.origin.span,
      "bpg takes one node, so a new VM goes to the first of target_nodes, and one that exists stays where it is",
    );
  }
  // Without it, bpg replaces a VM whose node changes.
  draft.set("migrate", "true");
  positive(given, "vmid", draft, "vm_id");
}

function source(given: Given, draft: Draft, context: BlockContext): void {
  const [name, id] = [given.take("clone"), given.take("clone_id")];
  if (name) cloneByName(name, "qemu", draft, context);
  if (id) {
    cloneBlock(id, draft).set("vm_id", id.term.text);
    context.warn(
      id.origin.span,
      "bpg looks for this template on the VM's own node; if it is on another, add node_name to the clone block",
    );
    context.ignore("clone");
  }
  const full = given.take("full_clone");
  for (const block of draft.blocks) if (full && block.type === "clone") block.set("full", full.term.text, full.origin);
  const trigger = given.take("force_recreate_on_change_of");
  if (trigger) context.replaceOn(trigger.term, trigger.origin);
}

function power(given: Given, draft: Draft): void {
  const [state, atCreation] = [given.take("power_state") ?? given.take("vm_state"), given.take("oncreate")];
  const { constant } = state?.term ?? {};
  if (state)
    draft.set(
      "started",
      constant ? String(constant !== "stopped") : `${operand(state.term)} != "stopped"`,
      state.origin,
    );
  else if (atCreation) draft.set("started", atCreation.term.text, atCreation.origin);
  rename(given, "automatic_reboot", draft, "reboot_after_update");
}

/** bpg knows only `order=…`. Without it, the VM keeps the order that it has. */
function bootOrder(given: Given, draft: Draft, context: BlockContext): void {
  const boot = given.take("boot");
  given.take("bootdisk");
  if (!boot) return;
  const { term, origin } = boot;
  const order = optionsOf(term) && optionOf(term, "order");
  if (order) draft.set("boot_order", itemsOf(order), origin);
  else if (term.constant === undefined)
    draft.set("boot_order", `try(split(";", regex(${optionPattern("order")}, ${inline(term)})[0]), null)`, origin);
  else
    context.warn(
      origin.span,
      'boot is left out, since bpg knows only the form "order=…"; a new VM boots as its template does',
    );
}

function device(given: Given, draft: Draft, context: BlockContext, position: number | undefined): void {
  const id = given.take("id");
  if (given.type === "pci" && id)
    draft.set("device", joined(["hostpci", id.term.constant === undefined ? id.term : id.term.text]).text, id.origin);
  else checkNumber(id, position, context);
  if (given.type === "network") {
    const mac = given.take("macaddr");
    if (mac) macAddress(mac, draft);
    const tag = given.peek("tag");
    if (tag && mayBe(tag.term, -1)) positive(given, "tag", draft, "vlan_id");
  }
  if (given.type === "usb") for (const name of ["host", "device_id", "port_id"]) rename(given, name, draft, "host");
  if (given.type === "vga") positive(given, "memory", draft, "memory");
  if (given.type === "cpu") positive(given, "units", draft, "units");
  carry(given, draft, vmPairs(context.versions, given.type));
}

function devices(given: Given, draft: Draft, context: BlockContext): void {
  for (const [type, target] of Object.entries(VM_BLOCKS)) {
    const blocks = given.takeBlocks(type);
    const isFixed = blocks.every(({ repetition }) => !repetition);
    const ids = new Map(blocks.map((block, index) => [block, Number(block.peek("id")?.term.constant ?? index)]));
    const ordered = isFixed ? blocks.toSorted((a, b) => (ids.get(a) ?? 0) - (ids.get(b) ?? 0)) : blocks;
    ordered.forEach((block, index) => {
      if (type === "startup_shutdown" && block.args.size === 0) return;
      device(block, draft.add(target, [block.origin], block.repeats), context, isFixed ? index : undefined);
    });
  }
}

export function convertVm(given: Given, draft: Draft, context: BlockContext): void {
  const { versions } = context;
  placement(given, draft, context);
  source(given, draft, context);
  power(given, draft);
  bootOrder(given, draft, context);
  startup(given, draft);
  devices(given, draft, context);
  convertDrives(given, draft, context);
  highAvailability(given, "vm", context);
  timeouts(given, draft, context, { create: ["timeout_create", "timeout_clone"] });
  drop(given, PROVIDER_ONLY);
  dropAloud(given, "pxe", context, "bpg creates such a VM like any other without a clone block");

  const pairs = vmPairs(versions);
  // Before 3.0.1-rc5, `cpu` was the type. A name and the one that replaced it give one default between them.
  const aliases = pairs.flatMap((pair) => (pair.name === "cpu_type" ? { ...pair, name: "cpu", isCurrent: false } : []));
  const hasCpuBlock = given.blocks.some(({ type }) => type === "cpu");
  const own = [...pairs, ...aliases].map((pair) =>
    hasCpuBlock && pair.path.startsWith("cpu.") ? { ...pair, isCurrent: false } : pair,
  );
  carry(given, draft, own, "vm_state power_state boot sshkeys");
  if (!hasCpuBlock) carryDefaults(given, draft.block("cpu"), vmPairs(versions, "cpu"));
  // Telmate sets it on a clone, where bpg would keep the template's.
  draft.setDefault("memory.dedicated", "512");
  // The table's defaults are those of version 3, and version 2 has no description.
  if (isBefore(versions.from, "3.0.0") && !given.peek("desc")) draft.args.delete("description");
  // Telmate accepts any type while the block names none. bpg does so only for a clone, and otherwise restarts the VM.
  if (!draft.find("operating_system") && !draft.blocks.some(({ type, repetition }) => type === "clone" && !repetition))
    context.ignore("operating_system");
  convertCloudInit(given, draft, context);
}
