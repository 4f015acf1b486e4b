// Telmate's three ways to write a VM's drives become bpg's `disk`, `cdrom` and cloud-init's storage.
import { quote } from "../../../hcl/edit/render.ts";
import { escapeRegExp } from "../../../support/text.ts";
import { vm as bpgVm } from "../../bpg/vm.ts";
import { vm as telmateVm } from "../../telmate/vm.ts";
import { isBefore, NEWEST } from "../../version.ts";
import type { Draft, Given, Origin, Repetition } from "../blocks.ts";
import { blockIn, carry, type Pair, pairsOf } from "../by-key.ts";
import type { BlockContext, Versions } from "../schema.ts";
import { computed, constantTerm, gibOf, inline, joined, mayBe, operand, type Term } from "../terms.ts";
import { attachSnippets, hasSnippetsOfIso, refuseSecondSource } from "./cloud-init-disk.ts";
import { drop, rename } from "./guest.ts";

const IGNORED = "an ignored slot is left out, and bpg detaches a disk without a block when it next changes another";
const BUSES = /^(ide|sata|scsi|virtio)$/;

/** One drive's block, wherever it stood. */
interface Drive {
  readonly given: Given;
  readonly slot: Term;
  readonly origins: readonly Origin[];
  readonly repetition: Repetition | undefined;
}

export function diskPairs(versions: Versions, isNumbered: boolean): Pair[] {
  const from = blockIn(
    telmateVm.fields,
    "disk",
    isNumbered ? (isBefore(versions.from, "3.0.0") ? versions.from : [2, 9, 14, 0]) : NEWEST,
  );
  return pairsOf(from.fields, blockIn(bpgVm.fields, "disk", versions.to).fields, versions);
}

export function convertSize(given: Given, draft: Draft, context: BlockContext): void {
  const size = given.take("size");
  const gib = size && gibOf(size.term);
  if (gib) draft.set("size", gib, size.origin);
  else if (size)
    context.refuse(
      size.origin.span,
      `bpg counts in whole GiB, and ${size.term.text} is none`,
      "Grow the disk to a whole number of GiB first.",
    );
}

function dataDisk(
  { given, slot, origins, repetition }: Drive,
  draft: Draft,
  context: BlockContext,
  isNumbered = false,
): void {
  const disk = draft.add("disk", origins, repetition);
  disk.set("interface", slot.text, given.args.get("slot")?.origin, given.args.get("type")?.origin);
  const file = given.take("file") ?? given.take("disk_file");
  if (file && !isNumbered) {
    context.refuse(
      file.origin.span,
      "a disk of the host is passed through",
      "Leave this VM to Telmate, in a root module of its own, and convert the rest.",
    );
    drop(given, [...given.args.keys()].join(" "));
    return;
  }
  rename(given, "storage", disk, "datastore_id");
  convertSize(given, disk, context);
  // Version 2 never sends a 0, so PVE's default is in force whatever the block says.
  const unsent = isNumbered ? `replicate ${isBefore(context.versions.from, "2.9.13") ? "backup" : ""}` : "";
  drop(given, unsent);
  carry(given, disk, diskPairs(context.versions, isNumbered), unsent);
}

function cdrom({ given, slot, origins, repetition }: Drive, draft: Draft, context: BlockContext): void {
  const [iso, isPhysical] = [given.take("iso"), given.take("passthrough")?.term.constant === true];
  const linked = iso && !repetition && context.linked(iso);
  if (linked) {
    attachSnippets(linked, slot, given, draft, context);
    return;
  }
  if (!repetition && draft.blocks.some((block) => block.type === "cdrom" && !block.repetition)) {
    context.refuse(
      given.origin.span,
      "bpg has one CD-ROM drive, and this is a second",
      "Remove one of the two, apply, and convert again.",
    );
  }
  const block = draft.add("cdrom", origins, repetition);
  block.set("interface", slot.text);
  const file = iso && (mayBe(iso.term, null, "") ? `coalesce(${inline(iso.term)}, "none")` : iso.term.text);
  block.set("file_id", file ?? quote(isPhysical ? "cdrom" : "none"), iso?.origin);
}

/** An expression of a `dynamic` block, for use in a `for` over the same collection. */
function inLoop(text: string, { iterator }: Repetition): string {
  return text.replace(new RegExp(`(?<![\\w.-])${escapeRegExp(iterator)}\\.(key|value)\\b`, "g"), (_, part) =>
    part === "key" ? "key" : iterator,
  );
}

function loop(repetition: Repetition, value: string, condition?: string): string {
  const { collection, iterator } = repetition;
  const body = `${value}${condition ? ` if ${condition}` : ""}`;
  return `[for ${body.includes(`${iterator}.key`) ? "key, " : ""}${iterator} in ${collection} : ${inLoop(body, repetition)}]`;
}

function cloudInitDrive(
  { given, slot, origins, repetition }: Drive,
  draft: Draft,
  context: BlockContext,
  condition?: string,
): void {
  if (hasSnippetsOfIso(draft)) refuseSecondSource(given, context);
  const storage = given.take("storage");
  const only = ({ text }: Term): string => (repetition ? `one(${loop(repetition, text, condition)})` : text);
  if (storage) draft.set("initialization.datastore_id", only(storage.term), ...origins, storage.origin);
  draft.set("initialization.interface", slot.constant ? slot.text : only(slot));
}

/** `disks { scsi { scsi0 { disk { … } } } }`. */
function nested(chain: readonly Given[], draft: Draft, context: BlockContext): void {
  const given = chain.at(-1) as Given;
  if (chain.length < 4) {
    const ignore = given.take("ignore");
    if (ignore && ignore.term.constant !== false) context.warn(ignore.origin.span, IGNORED);
    for (const inner of given.takeBlocks()) nested([...chain, inner], draft, context);
    return;
  }
  const [first, second] = chain.filter(({ repetition }) => repetition);
  if (second) {
    context.refuse(
      second.origin.span,
      "this drive is in two dynamic blocks, and bpg's has room for one",
      "Write the drives as `disk` blocks, or make only one level dynamic.",
    );
    drop(given, [...given.args.keys()].join(" "));
    return;
  }
  const origins = chain.map(({ origin }) => origin);
  const drive = { given, slot: constantTerm(chain[2]?.type ?? ""), origins, repetition: first?.repeats };
  if (given.type === "cdrom") cdrom(drive, draft, context);
  else if (given.type === "cloudinit") cloudInitDrive({ ...drive, origins: origins.slice(2) }, draft, context);
  else dataDisk(drive, draft, context);
}

/** `disk { slot = "scsi0" … }`, whose `type` says what it is. */
function listed(given: Given, draft: Draft, context: BlockContext): void {
  const [slot = constantTerm(""), type = constantTerm("disk")] = [given.take("slot")?.term, given.take("type")?.term];
  const drive = { given, slot, origins: [given.origin], repetition: given.repeats };
  const isOpen = type.values.length === 0 || type.types.has("unknown");
  const kinds = ["disk", "cdrom", "cloudinit"].filter(
    (kind) =>
      mayBe(type, kind) ||
      (kind === "disk" && type.constant === undefined) ||
      (isOpen && (kind === "cloudinit" || given.peek("iso"))),
  );
  const own = given.repeats ?? { collection: "[1]", iterator: "disk" };
  for (const kind of kinds) {
    const condition = `${mayBe(type, null) ? `coalesce(${inline(type)}, "disk")` : operand(type)} == "${kind}"`;
    const usesKey = [...given.args.values()].some(({ term }) => term.text.includes(`${own.iterator}.key`));
    const collection = !given.repetition
      ? `${condition} ? [1] : []`
      : usesKey
        ? `{ for key, ${own.iterator} in ${own.collection} : key => ${own.iterator} if ${inLoop(condition, own)} }`
        : loop(own, own.iterator, condition);
    const some = kinds.length > 1 ? { ...drive, repetition: { ...own, collection } } : drive;
    if (kind === "disk") dataDisk(some, draft, context);
    else if (kind === "cdrom") cdrom(some, draft, context);
    else if (kinds.length > 1) cloudInitDrive({ ...drive, repetition: own }, draft, context, condition);
    else cloudInitDrive(drive, draft, context);
  }
  if (mayBe(type, "ignore")) context.warn(given.origin.span, IGNORED);
  if (!kinds.includes("disk")) drop(given, "size format backup storage");
  if (given.peek("passthrough")?.term.constant === false) given.take("passthrough");
}

/** In version 2, `type` is the bus, and the position among all the blocks is the number. */
function numbered(blocks: readonly Given[], draft: Draft, context: BlockContext): void {
  const lengths: string[] = [];
  let count = 0;
  for (const given of blocks) {
    const { collection, iterator } = given.repetition ?? {};
    const isList = collection?.types.has("list") && !collection.types.has("map") && !collection.types.has("unknown");
    const position = isList ? `${iterator}.key` : `index([for key, _ in ${collection?.text} : key], ${iterator}.key)`;
    const addends = [...(collection ? [position] : []), ...lengths];
    const index = addends.length > 0 ? computed([...addends, ...(count ? [count] : [])].join(" + ")) : String(count);
    const bus = given.take("type")?.term ?? constantTerm("");
    const drive = {
      given,
      slot: joined([...(bus.parts ?? [bus]), index]),
      origins: [given.origin],
      repetition: given.repeats,
    };
    drop(given, "slot");
    dataDisk(drive, draft, context, true);
    if (collection) lengths.push(`length(${collection.text})`);
    else count++;
  }
}

export function isNumbered(given: Given, { from }: Versions): boolean {
  const types = given.blocks.flatMap((block) => (block.type === "disk" && block.peek("type")?.term.values) || []);
  return isBefore(from, "3.0.1-rc2") || types.some((type) => BUSES.test(String(type)));
}

export function convertDrives(given: Given, draft: Draft, context: BlockContext): void {
  const { versions } = context;
  for (const block of given.takeBlocks("disks")) nested([block], draft, context);
  if (isNumbered(given, versions)) numbered(given.takeBlocks("disk"), draft, context);
  else for (const block of given.takeBlocks("disk")) listed(block, draft, context);
  const iso = given.take("iso");
  if (iso) {
    const repetition = mayBe(iso.term, null, "")
      ? { collection: `compact([${inline(iso.term)}])`, iterator: "cdrom" }
      : undefined;
    const block = draft.add("cdrom", [iso.origin], repetition);
    block.set("interface", '"ide2"');
    block.set("file_id", iso.term.text);
  }
  for (const [name, target] of Object.entries({ efidisk: "efi_disk", tpm_state: "tpm_state" })) {
    const [from, to] = [blockIn(telmateVm.fields, name, versions.from), blockIn(bpgVm.fields, target, versions.to)];
    for (const block of given.takeBlocks(name)) {
      const converted = draft.add(target, [block.origin], block.repeats);
      rename(block, "storage", converted, "datastore_id");
      carry(block, converted, pairsOf(from.fields, to.fields, versions));
    }
  }
}
