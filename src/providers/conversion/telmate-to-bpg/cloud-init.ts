// A VM's cloud-init arguments become bpg's `initialization` block.
import { quote } from "../../../hcl/edit/render.ts";
import { storageOf } from "../../../pve/drives.ts";
import { isBefore } from "../../version.ts";
import type { Draft, Given, GivenArgument } from "../blocks.ts";
import type { BlockContext } from "../schema.ts";
import {
  computed,
  inline,
  linesOf,
  mayBe,
  mayBeBlank,
  optionOf,
  optionPattern,
  optionsOf,
  type Term,
  tuple,
} from "../terms.ts";
import { hasSnippetsOfIso, refuseSecondSource } from "./cloud-init-disk.ts";
import { inherited, rename } from "./guest.ts";

export const FAMILIES = { ipv4: ["ip", "gw"], ipv6: ["ip6", "gw6"] } as const;
export const SNIPPETS = ["user", "vendor", "network", "meta"];

function addresses(term: Term, block: Draft): void {
  const options = optionsOf(term);
  for (const [family, [address, gateway]] of Object.entries(FAMILIES)) {
    if (options && !options.has(address)) continue;
    // An empty block would differ from the guest in every plan, so there is one only where the string has an address.
    const repetition = { collection: `regexall(${optionPattern(address)}, ${inline(term)})`, iterator: family };
    const inner = block.add(family, [], options ? undefined : repetition);
    inner.set("address", options?.get(address)?.text ?? `${family}.value[0]`);
    const via = optionOf(term, gateway);
    if (via) inner.set("gateway", via.text);
  }
}

function ipConfigs(given: Given, draft: Draft): void {
  const all = Array.from({ length: 16 }, (_, index) => given.take(`ipconfig${index}`));
  const used = all.slice(0, all.findLastIndex(Boolean) + 1);
  const fixed = used.findLastIndex((each) => each && !mayBeBlank(each.term)) + 1;
  for (const argument of used.slice(0, fixed)) {
    const block = draft.block("initialization").add("ip_config", argument ? [argument.origin] : []);
    if (argument) addresses(argument.term, block);
  }
  const optional = used.slice(fixed).filter((each) => !!each);
  if (optional.length === 0) return;
  const repetition = {
    collection: `compact(${tuple(optional.map(({ term }) => inline(term)))})`,
    iterator: "ip_config",
  };
  const block = draft.block("initialization").add(
    "ip_config",
    optional.map(({ origin }) => origin),
    repetition,
  );
  addresses(computed("ip_config.value"), block);
}

/** bpg reads no such block from a guest that has none of its values, so it is there only while one is set. */
export function onlyIfSet(block: Draft | undefined, sources: readonly (GivenArgument | undefined)[]): void {
  const terms = sources.flatMap((source) => source?.term ?? []);
  if (!block || !terms.every(mayBeBlank)) return;
  const values = `compact([${terms.map(inline).join(", ")}])`;
  block.repetition = {
    collection: terms.length > 1 ? `length(${values}) > 0 ? [1] : []` : values,
    iterator: block.type,
  };
}

/** After `carry`, which has converted the user's name and DNS. */
export function convertCloudInit(given: Given, draft: Draft, context: BlockContext): void {
  for (const name of hasSnippetsOfIso(draft) ? given.args.keys() : []) {
    const argument = /^(ipconfig\d+|cicustom|cloudinit_cdrom_storage)$/.test(name) && given.peek(name);
    if (argument) refuseSecondSource(argument, context);
  }
  ipConfigs(given, draft);
  rename(given, "cipassword", draft, "initialization.user_account.password");
  const [keys, custom, storage] = ["sshkeys", "cicustom", "cloudinit_cdrom_storage"].map((name) => given.take(name));
  if (keys) draft.set("initialization.user_account.keys", linesOf(keys.term), keys.origin);
  for (const kind of SNIPPETS) {
    const file = custom && optionOf(custom.term, kind);
    if (file) draft.set(`initialization.${kind}_data_file_id`, file.text, custom.origin);
  }
  const block = draft.find("initialization");
  const sendsUpgrade = !isBefore(context.versions.from, "3.0.1-rc4");
  if (!block) {
    // Telmate gives every VM `ciupgrade`, which bpg reads as a block. Removing that would restart the VM.
    if (sendsUpgrade && !draft.find("clone")) context.ignore("initialization");
    return;
  }
  onlyIfSet(
    block.find("dns"),
    ["nameserver", "searchdomain"].map((name) => given.peek(name)),
  );
  onlyIfSet(
    block.find("user_account"),
    ["ciuser", "cipassword", "sshkeys"].map((name) => given.peek(name)),
  );
  if (sendsUpgrade) block.setDefault("upgrade", "false");
  if (block.args.has("datastore_id")) return;
  const live = inherited(context, (config) => storageOf(config.drive(config.slots("cloudinit")[0] ?? "").volume) ?? "");
  const first = draft.blocks.find(({ type, repetition }) => type === "disk" && !repetition)?.args.get("datastore_id");
  // Where the block does not say, a clone has its drive beside its first disk.
  const isFirst =
    live === undefined ||
    first?.text === quote(live) ||
    (first &&
      !first.text.startsWith('"') &&
      context.live.every((config) => storageOf(config.drive(config.slots("volume")[0] ?? "").volume) === live));
  const usual = isFirst ? first?.text : quote(live);
  if (storage && mayBe(storage.term, null, ""))
    block.set("datastore_id", `coalesce(${inline(storage.term)}, ${usual ?? '"local-lvm"'})`, storage.origin);
  else if (storage ?? usual) block.set("datastore_id", storage?.term.text ?? usual ?? "", storage?.origin);
}
