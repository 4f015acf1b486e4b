import { quote } from "../../../hcl/edit/render.ts";
import { container as bpgContainer } from "../../bpg/container.ts";
import type { Field } from "../../schema.ts";
import { lxc } from "../../telmate/container.ts";
import type { Draft, Given } from "../blocks.ts";
import { blockIn, carry, type Pair, pairsOf } from "../by-key.ts";
import type { BlockContext, Versions } from "../schema.ts";
import { asNumber, inline, isSetCondition, linesOf, mayBeBlank, type Term } from "../terms.ts";
import { FAMILIES, onlyIfSet } from "./cloud-init.ts";
import {
  checkNumber,
  cloneBlock,
  cloneByName,
  drop,
  highAvailability,
  inherited,
  macAddress,
  positive,
  rename,
  startup,
  timeouts,
} from "./guest.ts";
import { convertSize } from "./vm-disks.ts";

export const CONTAINER_BLOCKS: Readonly<Record<string, string>> = {
  rootfs: "disk",
  mountpoint: "mount_point",
  network: "network_interface",
  features: "features",
};

export const CREATION_ONLY = "force unique ignore_unpack_errors bwlimit";

const SYSTEMS = "alpine|archlinux|centos|debian|devuan|fedora|gentoo|nixos|opensuse|ubuntu";

export function containerPairs(versions: Versions, block?: string): Pair[] {
  if (!block) return pairsOf(lxc.fields, bpgContainer.fields, versions);
  const to = blockIn(bpgContainer.fields, CONTAINER_BLOCKS[block] ?? "", versions.to);
  return pairsOf(blockIn(lxc.fields, block, versions.from).fields, to.fields, versions);
}

/** PVE finds the type by itself, while bpg says `unmanaged` unless it is told, and PVE then sets up no network. */
function systemOf(template: Term, context: BlockContext): string {
  const live = inherited(context, (config) => config.peek("ostype"));
  const named = new RegExp(SYSTEMS).exec(String(template.constant).replace(/rocky|almalinux/, "centos"))?.[0];
  if (live ?? named) return quote(live ?? named ?? "");
  return `try(regex("${SYSTEMS}", ${inline(template)}), "unmanaged")`;
}

function source(given: Given, draft: Draft, context: BlockContext): void {
  const [template, clone, system] = ["ostemplate", "clone", "ostype"].map((name) => given.take(name));
  if (template) {
    const repetition = { collection: `compact([${inline(template.term)}])`, iterator: "operating_system" };
    const block = draft.add("operating_system", [], mayBeBlank(template.term) ? repetition : undefined);
    block.set("template_file_id", template.term.text, template.origin);
    block.set("type", system?.term.text ?? systemOf(template.term, context), system?.origin);
  }
  if (!clone) {
    drop(given, "full clone_storage");
    return;
  }
  const isId = !!lxc.clone?.(context.versions.from).vmid || /^\d+$/.test(String(clone.term.constant));
  const block = isId ? cloneBlock(clone, draft) : cloneByName(clone, "lxc", draft, context);
  if (isId) block.set("vm_id", asNumber(clone.term));
  rename(given, "clone_storage", block, "datastore_id");
  rename(given, "full", block, "full");
  block.setDefault("full", "false");
}

function card(given: Given, draft: Draft, context: BlockContext): void {
  const converted = draft.add("network_interface", [given.origin], given.repeats);
  const mac = given.take("hwaddr");
  if (mac) macAddress(mac, converted);
  drop(given, "id type");
  carry(given, converted, containerPairs(context.versions, "network"));
  // The addresses are in a list of their own, in the same order.
  const config = draft.block("initialization").add("ip_config", [], given.repeats);
  for (const [family, [ip, gw]] of Object.entries(FAMILIES)) {
    const { term } = given.peek(ip) ?? {};
    if (term)
      config.add(
        family,
        [],
        mayBeBlank(term) ? { collection: `${isSetCondition(term)} ? [1] : []`, iterator: family } : undefined,
      );
    rename(given, ip, config, `${family}.address`);
    rename(given, gw, config, `${family}.gateway`);
  }
}

function mountPoint(given: Given, draft: Draft, context: BlockContext, position: number): void {
  const converted = draft.add("mount_point", [given.origin], given.repeats);
  checkNumber(given.take("slot"), given.repetition ? undefined : position, context);
  // Telmate never sends a false, so PVE's default is in force.
  drop(given, "key replicate");
  rename(given, "storage", converted, "volume");
  rename(given, "volume", converted, "volume");
  if (converted.args.get("volume")?.text.startsWith('"/')) given.take("size");
  else rename(given, "size", converted, "size");
  carry(given, converted, containerPairs(context.versions, "mountpoint"), "replicate");
}

export function convertContainer(given: Given, draft: Draft, context: BlockContext): void {
  const { versions } = context;
  rename(given, "target_node", draft, "node_name");
  positive(given, "vmid", draft, "vm_id");
  source(given, draft, context);
  startup(given, draft);
  highAvailability(given, "ct", context);
  timeouts(given, draft, context, {
    create: ["timeout_create", "timeout_clone"],
    update: ["timeout_update"],
    delete: ["timeout_delete"],
  });
  drop(given, CREATION_ONLY);
  carry(given, draft, containerPairs(versions));
  if (!given.peek("cores") && !draft.find("clone")) {
    // Telmate sends its default, and bpg then reads a block.
    draft.setDefault("cpu.units", String((lxc.fields.cpuunits as Field).default));
    context.warn(given.origin.span, "this container may use every core, but bpg gives a new one only 1; set cpu.cores");
  }
  if (draft.find("clone")) draft.setDefault("memory.dedicated", "512");
  const [password, keys] = [given.take("password"), given.take("ssh_public_keys")];
  if (password) draft.set("initialization.user_account.password", password.term.text, password.origin);
  if (keys) draft.set("initialization.user_account.keys", linesOf(keys.term), keys.origin);
  onlyIfSet(
    draft.find("initialization")?.find("dns"),
    ["nameserver", "searchdomain"].map((name) => given.peek(name)),
  );
  for (const block of given.takeBlocks("rootfs")) {
    const disk = draft.add("disk", [block.origin], block.repeats);
    rename(block, "storage", disk, "datastore_id");
    convertSize(block, disk, context);
    carry(block, disk, containerPairs(versions, "rootfs"));
  }
  for (const block of given.takeBlocks("features"))
    carry(block, draft.add("features", [block.origin], block.repeats), containerPairs(versions, "features"));
  for (const block of given.takeBlocks("network")) card(block, draft, context);
  for (const [index, block] of given.takeBlocks("mountpoint").entries()) mountPoint(block, draft, context, index);
}
