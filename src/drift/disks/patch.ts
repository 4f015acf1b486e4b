import type { ChangeSet, Intent } from "../../changes/change-set.ts";
import { indent, renderValue } from "../../hcl/edit/render.ts";
import type { Span } from "../../hcl/source.ts";
import type { Project } from "../../project/project.ts";
import { kindOf } from "../../pve/drives.ts";
import { groupBy } from "../../support/collections.ts";
import { type Advice, mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { counted } from "../../support/text.ts";
import { formatPath } from "../../terraform/attribute-path.ts";
import { written } from "./attributes.ts";
import type { Comparison } from "./compare.ts";
import { newBlock } from "./edits/blocks.ts";
import { type Edits, editDisks } from "./edits/edit.ts";
import { inStyleOf } from "./edits/values.ts";
import type { EditRequest } from "./edits/wish.ts";
import { argumentsFor, spelled } from "./entries.ts";
import { type Case, casesOf, describeCase } from "./explain.ts";
import { observe } from "./outdated.ts";
import { repairState } from "./state-repair.ts";

export interface Adoption {
  readonly address: string;
  readonly slot: string;
  /** Such as "block added". */
  readonly action: string;
  /** Absent where only state changes. */
  readonly at?: Span | undefined;
}

export interface Patch {
  readonly change: ChangeSet;
  readonly adoptions: readonly Adoption[];
  /** All guests, as they are with the edited configuration. */
  readonly comparisons: readonly Comparison[];
  /** For the edits that could not be made. */
  readonly refusals: readonly Diagnostic[];
  /** The differences that are left, apart from those. */
  readonly remaining: readonly Case[];
}

export interface Preferences {
  readonly prefersCluster: boolean;
  readonly adoptsForeign: boolean;
}

/** Whether the configuration should follow the guest here. */
export function isAdoptable(
  { slot, finding: { side, gap } }: Case,
  { prefersCluster, adoptsForeign }: Preferences,
): boolean {
  if (gap === "occupied") return false;
  if (side === "foreign") return adoptsForeign && !!slot.seen && kindOf(slot.seen.drive) === "volume";
  return side === "cluster" || (prefersCluster && (side === "configuration" || side === "conflict"));
}

function wishFor({ comparison, slot: { slot, form, seen, configured }, finding: { field } }: Case): EditRequest {
  const subject = { address: comparison.instance?.address ?? "", slot };
  if (seen && !configured) return { ...subject, kind: "add", arguments: argumentsFor(form, seen) };
  if (!seen || !configured || !field) return { ...subject, kind: "remove" };
  const old = written(configured, field);
  const value = spelled(field, seen, old);
  return {
    ...subject,
    kind: "set",
    field,
    value: form.hasTextSize && field.role === "size" ? value : inStyleOf(old, value),
  };
}

/** A provider that counts in GiB has no way to say less than one. */
function isSayable(wish: EditRequest): boolean {
  const size =
    wish.kind === "add" ? wish.arguments.get("size") : wish.kind === "set" && wish.field.role === "size" && wish.value;
  return size !== 0 && size !== null;
}

function byHand(wish: EditRequest, { slot: { form }, comparison }: Case): Advice {
  const then = `and run ${mention(tfpx("disk", "patch", "--state-only", comparison.guest.address))}`;
  if (!isSayable(wish))
    return "This version of the provider cannot declare its size. Grow it to 1 GiB, or upgrade the provider.";
  if (wish.kind === "remove") return `Remove its block by hand, ${then}.`;
  if (wish.kind === "set") return `Make ${wish.field.name} = ${renderValue(wish.value)} for this guest, ${then}.`;
  const order = form.isSorted ? ", in the order of the slots" : "";
  return `Add this for this guest${order}, ${then}:\n\n${indent(newBlock(form.blocks, wish.arguments), "    ").join("\n")}`;
}

function refusal(each: Case, wish: EditRequest, edits: Edits | undefined): Diagnostic {
  const [first] = edits?.obstacles.get(wish) ?? [];
  const message = `${wish.slot}: ${describeCase(each)}, and ${first?.reason ?? "tfpx has no safe edit for the way its block is written"}`;
  return problem("no-safe-edit", each.comparison.guest.address, message, byHand(wish, each), first?.at);
}

function describe(wish: EditRequest): string {
  if (wish.kind === "set") return `${wish.field.name} = ${renderValue(wish.value)}`;
  return wish.kind === "add" ? "block added" : "block removed";
}

/** It names a slot's entry, so that `--verify` looks at it, and carries what the guest had. */
function intentFor(comparison: Comparison, slots: readonly string[]): Intent {
  const first = comparison.slots.find(({ slot }) => slots.includes(slot));
  const path = first?.configured?.path ?? first?.stored?.path ?? [comparison.forms.blocks[0] ?? ""];
  return { address: comparison.guest.address, argument: formatPath(path), observed: observe(comparison, slots) };
}

/** Edits the configuration for the cases that `adopts` picks, and then brings state up to date. Writes nothing. */
export async function planPatch(
  project: Project,
  before: readonly Comparison[],
  adopts: (each: Case) => boolean,
): Promise<Patch> {
  const cases = before.flatMap((each) => (each.forms.readOnly ? [] : casesOf(each))).filter(adopts);
  const wishes = new Map(cases.map((each) => [wishFor(each), each]));
  const sayable = [...wishes.keys()].filter(isSayable);
  const edits = sayable.length > 0 ? await editDisks(project, before, sayable) : undefined;
  const comparisons = before.map((each) => edits?.comparisons.get(each.guest.address) ?? each);
  const repairs = comparisons.map(repairState);
  const repaired = new Set(repairs.flatMap((repair) => repair.repaired));

  const adoptions = [...wishes].flatMap(([wish, { comparison }]): Adoption[] => {
    const at = edits?.granted.get(wish);
    return at ? [{ address: comparison.guest.address, slot: wish.slot, action: describe(wish), at }] : [];
  });
  const edited = new Set(adoptions.map(({ address, slot }) => `${address} ${slot}`));
  for (const {
    guest: { address },
    slots,
  } of comparisons) {
    for (const { slot } of slots.filter((each) => repaired.has(each) && !edited.has(`${address} ${each.slot}`)))
      adoptions.push({ address, slot, action: "state only" });
  }
  const refused = [...wishes].filter(([wish]) => !edits?.granted.has(wish));
  const keyOf = ({ comparison, slot, finding }: Case): string =>
    [comparison.guest.address, slot.slot, finding.gap, finding.field?.name].join();
  const told = new Set(refused.map(([, each]) => keyOf(each)));
  const concerned = groupBy(adoptions, ({ address }) => address);
  const observations = comparisons.flatMap((each) => {
    const slots = concerned.get(each.guest.address)?.map(({ slot }) => slot);
    return slots ? [intentFor(each, slots)] : [];
  });
  return {
    change: {
      summary: `disk patch: adopt ${counted(adoptions.length, "change")} of ${counted(concerned.size, "guest")}`,
      files: edits?.files ?? [],
      state: repairs.flatMap(({ changes }) => changes),
      intents: [...(edits?.intents ?? []), ...observations],
    },
    adoptions,
    comparisons,
    refusals: refused.map(([wish, each]) => refusal(each, wish, edits)),
    remaining: comparisons
      .flatMap(casesOf)
      .filter((each) => !told.has(keyOf(each)) && !(each.finding.side === "state" && repaired.has(each.slot))),
  };
}
