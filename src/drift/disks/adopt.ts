import type { Intent } from "../../changes/change-set.ts";
import { indent, renderValue } from "../../hcl/edit/render.ts";
import type { Span } from "../../hcl/source.ts";
import { kindOf } from "../../pve/drives.ts";
import { newBlock } from "../../rewrite/blocks/nested.ts";
import { groupBy } from "../../support/collections.ts";
import { type Advice, mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { locationOf } from "../../support/location.ts";
import { counted } from "../../support/text.ts";
import { formatPath } from "../../terraform/attribute-path.ts";
import type { ChangeDraft } from "../change.ts";
import type { Adoption, AdoptOptions, FieldKind, Fix } from "../engine.ts";
import { followsCluster } from "../three-way.ts";
import { argumentsFor, inStyleOf, sizeField, spelled, written } from "./attributes.ts";
import { type Comparison, compare, compareDisks, type DiskComparison, type SlotComparison } from "./compare.ts";
import { isStale } from "./differences.ts";
import { type DiskEdits, type EditRequest, editDisks, type Recompare } from "./edit.ts";
import { describeDifference, differencesIn, explainAll, type SlotDifference, waitsForNote } from "./explain.ts";
import { drivesOf, plannedDiskFaults, recheckDisks } from "./recheck.ts";
import { repairState } from "./state-repair.ts";

/** Whether the configuration should follow the guest here. */
function isAdoptable(each: SlotDifference, options: AdoptOptions): boolean {
  const { slot, side, kind } = each;
  if (options.stateOnly || kind === "occupied" || kind === "argument" || waitsForNote(each)) return false;
  if (side === "foreign") return !!options.adoptsForeign && !!slot.attached && kindOf(slot.attached.drive) === "volume";
  return followsCluster(side, options.prefersCluster);
}

function requestFor({ comparison, slot: sides, field }: SlotDifference): EditRequest {
  const { slot, schema, attached, configured } = sides;
  const subject = { address: comparison.instance?.address ?? "", slot };
  if (attached && !configured) return { ...subject, kind: "add", arguments: argumentsFor(schema, attached) };
  if (!attached || !configured || !field) return { ...subject, kind: "remove" };
  const old = written(configured, field);
  const [value, isText] = [spelled(field, attached, old), schema.hasTextSize && field.role === "size"];
  return { ...subject, kind: "set", field, value: isText ? value : inStyleOf(old, value) };
}

/** A provider that counts in GiB has no way to say less than one. */
function isDeclarable(request: EditRequest, { slot: { schema } }: SlotDifference): boolean {
  const { name = "" } = sizeField(schema) ?? {};
  const size =
    request.kind === "set"
      ? request.field.name === name && request.value
      : request.kind === "add" && request.arguments.get(name);
  return size !== 0 && size !== null;
}

function byHand(request: EditRequest, each: SlotDifference): Advice {
  const [{ schema }, { comparison }] = [each.slot, each];
  const then = `and run ${mention(tfpx("disk", "patch", "--state-only", comparison.guest.address))}`;
  if (!isDeclarable(request, each))
    return "This version of the provider cannot declare its size. Grow it to 1 GiB, or upgrade the provider.";
  if (request.kind === "remove") return `Remove its block by hand, ${then}.`;
  if (request.kind === "set")
    return `Make ${request.field.name} = ${renderValue(request.value)} for this guest, ${then}.`;
  const order = schema.isSorted ? ", in the order of the slots" : "";
  return `Add this for this guest${order}, ${then}:\n\n${indent(newBlock(schema.blocks, request.arguments), "    ").join("\n")}`;
}

function refusal(each: SlotDifference, request: EditRequest, edits: DiskEdits | undefined): Diagnostic {
  const first = edits?.obstacles.get(request);
  const message = `${request.slot}: ${describeDifference(each)}, and ${first?.reason ?? "tfpx has no safe edit for the way its block is written"}`;
  return problem("no-safe-edit", each.comparison.guest.address, message, byHand(request, each), first?.at);
}

function describe(request: EditRequest): string {
  if (request.kind === "set") return `${request.field.name} = ${renderValue(request.value)}`;
  return request.kind === "add" ? "block added" : "block removed";
}

/** It names a slot's entry, so that `--verify` looks at it, and carries what the guest had. */
function intentFor(comparison: Comparison, slots: readonly string[]): Intent {
  const first = comparison.slots.find(({ slot }) => slots.includes(slot));
  const path = first?.configured?.path ?? first?.stored?.path ?? [comparison.schemas.blocks[0] ?? ""];
  // The plan goes on showing a size whose note is stale.
  const storage = first && isStale(first) ? first.schema.fields.filter(({ part }) => part === "storage") : [];
  const argument = formatPath([...path, ...storage.map(({ name }) => name)]);
  return { address: comparison.guest.address, argument, observed: drivesOf(comparison, slots) };
}

function fixOf(address: string, slot: string, action: string, at?: Span): Fix {
  const text = `${address} ${slot || "disk"}: ${action}${at ? ` at ${locationOf(at)}` : ""}`;
  return { address, text, at, details: { slot, action } };
}

export interface DiskAdoption extends Adoption {
  /** All guests, as they are with the edited configuration. */
  readonly comparisons: readonly Comparison[];
  /** The differences that are left, apart from those whose edits were declined. */
  readonly remaining: readonly SlotDifference[];
}

/** Edits the configuration for the differences that `adopts` picks, and then brings state up to date. */
export async function adoptDisks(
  { root, comparisons: before }: Pick<DiskComparison, "root" | "comparisons">,
  change: ChangeDraft,
  adopts: (each: SlotDifference) => boolean,
  { configOnly }: AdoptOptions = {},
): Promise<DiskAdoption> {
  const found = before.flatMap(differencesIn).filter((each) => !each.slot.readOnly && adopts(each));
  const requests = new Map(found.map((each) => [requestFor(each), each]));
  const declarable = [...requests].flatMap(([request, each]) => (isDeclarable(request, each) ? request : []));
  const byInstance = new Map(before.map((each) => [each.instance?.address, each]));
  const recompare: Recompare = ({ instances }, address) => {
    const original = byInstance.get(address);
    return original && compare(root, original, instances.get(address));
  };
  const revision = declarable.length > 0 ? await change.files() : undefined;
  const edits = revision && editDisks(revision, declarable, recompare);
  const edited = groupBy(edits?.made.keys() ?? [], ({ address }) => address);
  const comparisons = before.map((each) => {
    const address = each.instance?.address ?? "";
    return (edited.has(address) && revision && recompare(revision.context.configuration, address)) || each;
  });

  const fixes = [...requests].flatMap(([request, { comparison }]) => {
    const at = edits?.made.get(request);
    return at ? fixOf(comparison.guest.address, request.slot, describe(request), at) : [];
  });
  const [repaired, concerned] = [new Set<SlotComparison>(), [] as Comparison[]];
  change.intents.push(...(edits?.intents ?? []));
  for (const comparison of comparisons) {
    const slots = edited.get(comparison.instance?.address ?? "")?.map(({ slot }) => slot) ?? [];
    for (const each of configOnly ? [] : repairState(comparison, change)) {
      repaired.add(each);
      if (!slots.includes(each.slot)) fixes.push(fixOf(comparison.guest.address, each.slot, "state only"));
      slots.push(each.slot);
    }
    if (slots.length === 0) continue;
    concerned.push(comparison);
    change.intents.push(intentFor(comparison, slots));
  }
  const refused = [...requests].filter(([request]) => !edits?.made.has(request));
  const keyOf = ({ comparison, slot, kind, field }: SlotDifference): string =>
    [comparison.guest.address, slot.slot, kind, field?.name].join();
  const told = new Set(refused.map(([, each]) => keyOf(each)));
  return {
    summary: `disk patch: adopt ${counted(fixes.length, "change")} of ${counted(concerned.length, "guest")}`,
    fixes,
    diagnostics: refused.map(([request, each]) => refusal(each, request, edits)),
    inspect: (plan) => plannedDiskFaults(concerned, plan),
    comparisons,
    remaining: comparisons
      .flatMap(differencesIn)
      .filter((each) => !told.has(keyOf(each)) && !(each.side === "state" && (configOnly || repaired.has(each.slot)))),
  };
}

export const DISKS: FieldKind<DiskComparison> = {
  name: "disks",
  compare: compareDisks,
  async adopt(compared, change, options): Promise<Adoption> {
    const adoption = await adoptDisks(compared, change, (each) => isAdoptable(each, options), options);
    const left = [...adoption.diagnostics, ...explainAll(adoption.remaining, true)];
    return { ...adoption, diagnostics: [...compared.warnings, ...compared.unread, ...left] };
  },
  recheck: recheckDisks,
};
