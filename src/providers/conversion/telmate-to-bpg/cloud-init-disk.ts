// Telmate's cloud-init ISO becomes one snippet for each of its files, from which PVE builds a cloud-init drive.
import type { Draft, Given, GivenArgument } from "../blocks.ts";
import type { BlockContext, Linked, TypeConversion } from "../schema.ts";
import { joined, mayBeBlank, type Term } from "../terms.ts";

const FILE_TYPE = "proxmox_virtual_environment_file";
/** Telmate's argument for each kind of snippet. The block itself becomes the user's, and the others stand beside it. */
const CONTENTS = { user: "user_data", meta: "meta_data", network: "network_config", vendor: "vendor_data" };
const ATTRIBUTES: Readonly<Record<string, string>> = {
  pve_node: "node_name",
  storage: "datastore_id",
  user_data: "source_raw[0].data",
};
const DIFFERENCE = [
  "this ISO becomes snippets, which a VM reads from a cloud-init drive in place of its CD-ROM drive.",
  "The storage must allow snippets, and bpg uploads them over SSH, so give the provider an ssh block.",
  "bpg would replace a VM that was made with the ISO, or whose snippets get another name or storage",
].join(" ");

export const cloudInitDisk: TypeConversion = {
  type: FILE_TYPE,
  isMadeAnew: true,
  convert(given, draft, context): void {
    const [name, node, storage] = ["name", "pve_node", "storage"].map((each) => given.take(each));
    for (const [kind, argument] of Object.entries(CONTENTS)) {
      const content = given.take(argument);
      if (content ? mayBeBlank(content.term) : kind === "user")
        context.refuse(
          (content ?? given).origin.span,
          `${argument} may be unset, and a snippet needs its text`,
          `Give it a value that is never null or empty${kind === "user" ? "" : ", or remove it"}, and convert again.`,
        );
      if (!content) continue;
      const file = kind === "user" ? draft : context.part(kind);
      const own = (each: GivenArgument | undefined) => (file === draft ? each?.origin : undefined);
      if (node) file.set("node_name", node.term.text, own(node));
      if (storage) file.set("datastore_id", storage.term.text, own(storage));
      file.set("content_type", '"snippets"');
      const stem = name ? (name.term.parts ?? [name.term]) : [];
      file.set("source_raw.file_name", joined(["tf-ci-", ...stem, `-${kind}.yaml`]).text, own(name));
      file.set("source_raw.data", content.term.text, content.origin);
    }
    context.warn(given.origin.span, DIFFERENCE);
  },
  read(attribute, resource): ReturnType<TypeConversion["read"]> {
    if (attribute === "id")
      return {
        text: `${resource}.id`,
        onlyLinked: {
          problem: "this ISO becomes several snippets, so it has no id",
          advice:
            "Use the id only as the whole `iso` of a CD-ROM drive that is in no dynamic block, and convert again.",
        },
      };
    return ATTRIBUTES[attribute] ? { text: `${resource}.${ATTRIBUTES[attribute]}` } : undefined;
  },
  ignored: () => undefined,
};

/** Puts a cloud-init drive into the slot that held the ISO. */
export function attachSnippets(iso: Linked, slot: Term, drive: Given, draft: Draft, context: BlockContext): void {
  if (draft.find("initialization")?.args.has("interface")) refuseSecondSource(drive, context);
  const block = draft.find("initialization") ?? draft.add("initialization", [drive.origin]);
  block.set("interface", slot.text);
  // The ISO has this format, and PVE would choose another for Windows.
  block.set("type", '"nocloud"');
  for (const [kind, argument] of Object.entries(CONTENTS)) {
    if (!iso.given.peek(argument)) continue;
    const file = kind === "user" ? iso.resource : iso.part(kind);
    // The file's `id` is unknown whenever its text changes, and bpg would replace the VM for that.
    block.set(`${kind}_data_file_id`, `"\${${file}.datastore_id}:snippets/\${${file}.source_raw[0].file_name}"`);
  }
  // Without a network config cloud-init uses DHCP on the first card, but the one that PVE writes sets up no card.
  if (!iso.given.peek(CONTENTS.network)) block.set("ip_config.ipv4.address", '"dhcp"');
}

export function hasSnippetsOfIso(draft: Draft): boolean {
  return !!draft.find("initialization")?.args.has("type");
}

export function refuseSecondSource({ origin }: Given | GivenArgument, context: BlockContext): void {
  context.refuse(
    origin.span,
    "this VM has a cloud-init ISO and other cloud-init settings, and bpg has one drive for both",
    "Remove the ones that the guest does not read, and convert again.",
  );
}
