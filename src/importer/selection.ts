import type { Guest } from "../pve/cluster.ts";
import { UserError } from "../support/errors.ts";

export interface SelectionFlags {
  readonly vmid?: readonly string[] | undefined;
  readonly name?: readonly string[] | undefined;
  readonly tag?: readonly string[] | undefined;
  readonly pool?: readonly string[] | undefined;
  readonly node?: readonly string[] | undefined;
  readonly all?: boolean | undefined;
}

/** A guest must satisfy every flag, by any one of that flag's values. */
export interface Selection {
  /** The VMIDs that were named one by one, and so are expected to exist. */
  readonly named: readonly number[];
  includes(guest: Guest): boolean;
}

function rangeOf(text: string): [number, number] {
  const [, first, last = first] = /^(\d{1,9})(?:-(\d{1,9}))?$/.exec(text) ?? [];
  if (!(Number(first) <= Number(last)))
    throw new UserError(`--vmid ${text}: not a VMID or a range`, "Write it like --vmid 101,105,200-210.");
  return [Number(first), Number(last)];
}

function globOf(pattern: string): RegExp {
  const source = pattern.replace(/\*+|[^\w-]/gu, (part) =>
    part.startsWith("*") ? ".*" : part === "?" ? "." : `\\u{${part.codePointAt(0)?.toString(16)}}`,
  );
  return new RegExp(`^${source}$`, "iu");
}

function valuesOf(flags: SelectionFlags, name: Exclude<keyof SelectionFlags, "all">): string[] | undefined {
  const values = flags[name]?.flatMap((each) => each.split(",").map((value) => value.trim()));
  // As from an unset shell variable. Going on without it would select more than was meant.
  if (values?.includes("")) throw new UserError(`--${name} has an empty value`, "Give it a value, or leave it out.");
  return values;
}

/** Undefined if no flag selects. */
export function parseSelection(flags: SelectionFlags): Selection | undefined {
  const [ranges, names] = [valuesOf(flags, "vmid")?.map(rangeOf), valuesOf(flags, "name")?.map(globOf)];
  const [tags, pools, nodes] = [valuesOf(flags, "tag"), valuesOf(flags, "pool"), valuesOf(flags, "node")];
  if (!flags.all && ![ranges, names, tags, pools, nodes].some(Boolean)) return undefined;
  return {
    named: ranges?.flatMap(([first, last]) => (first === last ? [first] : [])) ?? [],
    includes: (guest) =>
      [
        ranges?.some(([first, last]) => first <= guest.vmid && guest.vmid <= last),
        names?.some((glob) => guest.name !== undefined && glob.test(guest.name)),
        tags?.some((tag) => guest.tags.some((own) => own.toLowerCase() === tag.toLowerCase())),
        pools?.includes(guest.pool ?? ""),
        nodes?.includes(guest.node),
      ].every((holds) => holds !== false),
  };
}
