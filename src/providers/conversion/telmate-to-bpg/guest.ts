// What the conversions of a VM and of a container share.
import { unique } from "../../../support/collections.ts";
import { bothNames } from "../../bpg/guest.ts";
import type { Settings } from "../../settings.ts";
import type { Draft, Given, GivenArgument } from "../blocks.ts";
import type { BlockContext } from "../schema.ts";
import { asNumber, inline, isSetCondition, mayBe, mayBeBlank, operand, optionOf, unlessNull } from "../terms.ts";

export const [, HA_TYPE] = bothNames("haresource");

/** For arguments that only steer the old provider. */
export function drop(given: Given, names: string): void {
  for (const name of names.split(/\s+/)) given.take(name);
}

/** For an argument whose loss the owner should hear of. */
export function dropAloud(given: Given, name: string, context: BlockContext, consequence: string): void {
  const argument = given.take(name);
  if (argument) context.warn(argument.origin.span, `${name} is left out: ${consequence}`);
}

export function rename(given: Given, name: string, draft: Draft, path: string): void {
  const argument = given.take(name);
  if (argument) draft.set(path, argument.term.text, argument.origin);
}

/** Telmate takes 0 and -1 for "not set", and bpg refuses them. */
export function positive(given: Given, name: string, draft: Draft, path: string): void {
  const { term, origin } = given.take(name) ?? {};
  if (!term || Number(term.constant) <= 0) return;
  const unset = [0, -1].filter((value) => mayBe(term, value)).map((value) => `${operand(term)} == ${value}`);
  draft.set(path, unset.length > 0 ? `${unset.join(" || ")} ? null : ${inline(term)}` : asNumber(term), origin);
}

/** bpg compares it as text with PVE's, which is in upper case. */
export function macAddress({ term, origin }: GivenArgument, draft: Draft): void {
  const hasLowerCase = term.types.size > 0 || term.values.some((value) => /[a-f]/.test(String(value ?? "")));
  const upper = term.constant === undefined ? unlessNull(term, (text) => `upper(${text})`) : term.text.toUpperCase();
  draft.set("mac_address", hasLowerCase && term.call?.name !== "upper" ? upper : term.text, origin);
}

/** bpg numbers devices by position. @param position Undefined among `dynamic` blocks. */
export function checkNumber(
  number: GivenArgument | undefined,
  position: number | undefined,
  context: BlockContext,
): void {
  if (!number) return;
  const { term, origin, name } = number;
  if (position === undefined || term.constant === undefined) {
    if (!/^\w+\.key$/.test(term.text))
      context.warn(origin.span, `${name} is left out: bpg numbers these blocks from 0, in their order`);
  } else if (Number(term.constant) !== position) {
    const advice = "Renumber the devices from 0 without a gap, in this order, apply, and convert again.";
    context.refuse(
      origin.span,
      `bpg numbers these blocks by position, so this one would become number ${position}`,
      advice,
    );
  }
}

/** `order=1,up=10`. */
export function startup(given: Given, draft: Draft): void {
  const { term, origin } = given.take("startup") ?? {};
  if (!term || !origin) return;
  const repetition = mayBeBlank(term) ? { collection: `compact([${inline(term)}])`, iterator: "startup" } : undefined;
  const block = draft.add("startup", [origin], repetition);
  for (const [option, name] of Object.entries({ order: "order", up: "up_delay", down: "down_delay" })) {
    const value = optionOf(term, option);
    if (value) block.set(name, asNumber(value));
  }
}

/** bpg has a resource of its own for it. */
export function highAvailability(given: Given, prefix: "vm" | "ct", context: BlockContext): void {
  const [state, group] = [given.take("hastate"), given.take("hagroup")];
  if (!state) return;
  const condition = mayBeBlank(state.term) ? isSetCondition(state.term) : undefined;
  const resource = context.companion(HA_TYPE, [state.origin], condition);
  resource.set("resource_id", `"${prefix}:\${${context.self}.vm_id}"`);
  resource.set("state", state.term.text);
  if (!group) return;
  const { term, origin } = group;
  resource.set("group", mayBe(term, "") ? `${operand(term)} == "" ? null : ${inline(term)}` : term.text, origin);
}

/** What all of a block's guests have, for a setting that the block left to their template. */
export function inherited({ live }: BlockContext, read: (config: Settings) => string | undefined): string | undefined {
  const values = unique(live.map(read));
  return values.length === 1 ? values[0] : undefined;
}

const SECONDS_IN: Readonly<Record<string, number>> = { h: 3600, m: 60, s: 1 };

/** @param targets By the argument of the `timeouts` block. */
export function timeouts(given: Given, draft: Draft, context: BlockContext, targets: Record<string, string[]>): void {
  for (const block of given.takeBlocks("timeouts")) {
    for (const name of block.args.keys()) {
      const parts = [...String(block.peek(name)?.term.constant).matchAll(/(\d+)([hms])/g)];
      const seconds = parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (SECONDS_IN[unit] ?? 0), 0);
      if (!seconds || !targets[name]) dropAloud(block, name, context, "bpg's own timeouts apply");
      else for (const target of targets[name]) draft.set(target, String(seconds), block.take(name)?.origin);
    }
  }
}

/** A `clone` block, for a source that may be unset. */
export function cloneBlock({ term, origin }: GivenArgument, draft: Draft): Draft {
  const repetition = { collection: `compact([${inline(term)}])`, iterator: "clone" };
  return draft.add("clone", [origin], mayBeBlank(term) ? repetition : undefined);
}

/** Telmate takes a template's name, and bpg its VMID and its node. */
export function cloneByName(name: GivenArgument, kind: "qemu" | "lxc", draft: Draft, context: BlockContext): Draft {
  const block = cloneBlock(name, draft);
  const template = context.template(
    kind,
    block.repetition ? { ...name.term, text: "clone.value", form: "reference" } : name.term,
  );
  block.set("vm_id", `${template}.vm_id`, name.origin);
  block.set("node_name", `${template}.node_name`, name.origin);
  // Otherwise a template that is rebuilt or moved would replace every guest that was made from it.
  context.ignore("clone");
  context.warn(
    name.origin.span,
    "clone is in ignore_changes, so that a template that is rebuilt or moved replaces no guest; after you name another template, use `apply -replace`",
  );
  return block;
}
