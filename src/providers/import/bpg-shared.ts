import { paragraphs } from "./common.ts";
import { type Blocks, block, type Fields, optionalBlock } from "./fields.ts";
import type { Draft } from "./importer.ts";
import type { Settings } from "./settings.ts";

export const STARTUP_DEFAULTS = { order: -1, up_delay: -1, down_delay: -1 };

/**
 * For a setting that the provider reads as blank while PVE has none. No block may say blank, and applying the
 * provider's own default would change the guest. `implied` is what PVE does without the setting.
 */
export function orUnreadable<Value>(
  draft: Draft,
  path: string,
  value: Value | undefined,
  implied?: Value,
): Value | undefined {
  if (value === undefined) draft.ignored.push(path);
  return value ?? implied;
}

/** The provider tidies the description in a block but not the one it reads, so an untidy one can never match. */
export function descriptionOf({ config, ignored }: Draft, ending: string): string {
  const text = config.text("description") ?? "";
  const tidy = text.trim().replaceAll("\r\n", "\n");
  if (text !== "" && text !== tidy + ending) ignored.push("description");
  return paragraphs(tidy);
}

export function startupOf(config: Settings): Blocks | undefined {
  if (!config.has("startup")) return undefined;
  const startup = config.options("startup", "order");
  return block({
    order: startup.integer("order"),
    up_delay: startup.integer("up"),
    down_delay: startup.integer("down"),
  });
}

export function dnsOf(config: Settings): Blocks {
  return optionalBlock({ domain: config.text("searchdomain"), servers: config.list("nameserver", " ") });
}

export function addressesOf(options: Settings): Fields {
  return {
    ipv4: optionalBlock({ address: options.text("ip"), gateway: options.text("gw") }),
    ipv6: optionalBlock({ address: options.text("ip6"), gateway: options.text("gw6") }),
  };
}

/** HA is a resource of its own. */
export function noteHa({ ha, omitted }: Draft): void {
  if (ha) omitted.push("HA membership");
}
