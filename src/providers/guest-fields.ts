// Fields of a guest that mean the same to every provider.
import { block, derived, local, sameNamed } from "./fields.ts";
import type { Field, ImportContext } from "./schema.ts";
import { FLAG, MAC, REPLACE } from "./values.ts";

export const node = derived(({ guest }) => guest.node);
export const vmid = derived(({ guest }) => guest.vmid, REPLACE);
export const pool = derived(({ guest }) => guest.pool, { setting: "pool" });

/** PVE passes on QEMU's own status, so a guest that is not stopped may be `paused` or `io-error`. */
export function isStarted({ guest }: ImportContext): boolean {
  return guest.status !== "stopped";
}

/** For a field that says whether the guest runs. */
export const POWER = { setting: "status", type: FLAG };

/** Text that the provider trims. With several lines it ends in a newline, so that it can be written as a heredoc. */
export function paragraphs(value: string): string {
  return value.trim().includes("\n") ? `${value.trim()}\n` : value.trim();
}

export function sshKeysOf({ config }: ImportContext): string[] {
  const decoded = new URLSearchParams(`keys=${config.text("sshkeys") ?? ""}`).get("keys") ?? "";
  return decoded.trim() === "" ? [] : decoded.trim().split("\n");
}

const MODELS = `virtio e1000 e1000e e1000-82540em e1000-82544gc e1000-82545em rtl8139 vmxnet3 i82551 i82557b i82559er
  ne2k_isa ne2k_pci pcnet`.split(/\s+/);

/** A VM's card is written `MODEL=MAC`. */
export const cardModel = derived(
  ({ settings }) => MODELS.find((name) => settings.has(name)) ?? settings.text("model"),
  { setting: "model" },
);
export const cardMac = derived(
  ({ settings }) => settings.text(MODELS.find((name) => settings.has(name)) ?? "macaddr"),
  {
    setting: "macaddr",
    type: MAC,
    isComputed: true,
  },
);

function smbiosText(name: string): Field {
  return derived(({ config }) => {
    const options = config.options("smbios1");
    options.skip("uuid");
    const [value, isEncoded] = [options.text(name), FLAG.parse(options.text("base64") ?? "")];
    return value && isEncoded ? Buffer.from(value, "base64").toString() : value;
  });
}

export const smbios = block({
  ...sameNamed(smbiosText, "manufacturer product family version serial sku"),
  uuid: local(),
});
