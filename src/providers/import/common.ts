import { isSlot, kindOf, slotOrder } from "../../pve/drives.ts";
import type { Settings } from "./settings.ts";

const BUSES = ["ide", "sata", "scsi", "virtio"];

/** A VM's drives of these kinds, in the order of both providers. */
export function slotsOf(config: Settings, ...kinds: readonly ReturnType<typeof kindOf>[]): string[] {
  return BUSES.flatMap((bus) => config.numbered(bus))
    .filter((slot) => isSlot(slot) && kinds.includes(kindOf(config.drive(slot))))
    .sort(slotOrder);
}

/** Text that the provider trims. With several lines it ends in a newline, so that it can be written as a heredoc. */
export function paragraphs(text: string | undefined): string {
  const trimmed = text?.trim() ?? "";
  return trimmed.includes("\n") ? `${trimmed}\n` : trimmed;
}

export function sshKeysOf(config: Settings): string[] {
  const decoded = new URLSearchParams(`keys=${config.text("sshkeys") ?? ""}`).get("keys") ?? "";
  return decoded.trim() === "" ? [] : decoded.trim().split("\n");
}

export function tagsOf(config: Settings): string[] {
  return config.list("tags", /\s*;\s*/)?.sort() ?? [];
}

/** A VM's card is written `MODEL=MAC`. */
export function cardOf(card: Settings): { model: string | undefined; mac: string | undefined } {
  const model = MODELS.find((name) => card.has(name));
  return model ? { model, mac: card.text(model) } : { model: card.text("model"), mac: card.text("macaddr") };
}

const MODELS = `virtio e1000 e1000e e1000-82540em e1000-82544gc e1000-82545em rtl8139 vmxnet3 i82551 i82557b i82559er
  ne2k_isa ne2k_pci pcnet`.split(/\s+/);

/** The texts of `smbios1`, without the UUID. */
export function smbiosOf(config: Settings): Record<string, string | undefined> {
  const smbios = config.options("smbios1");
  const isEncoded = smbios.flag("base64");
  smbios.skip("uuid");
  const entries = ["manufacturer", "product", "family", "version", "serial", "sku"].map((name) => {
    const text = smbios.text(name);
    return [name, text && isEncoded ? Buffer.from(text, "base64").toString() : text];
  });
  return Object.fromEntries(entries);
}
