import type { Span, SpanEdit } from "../../../hcl/source.ts";
import type { Plain } from "../../../hcl/values.ts";
import type { Field } from "../../../providers/disks/form.ts";
import type { Comparison, SlotComparison } from "../compare.ts";

/** One thing that the configuration should say about a slot. It holds no path, since other edits move the blocks. */
export type EditRequest = { readonly address: string; readonly slot: string } & (
  | { readonly kind: "remove" }
  | { readonly kind: "add"; readonly arguments: ReadonlyMap<string, Plain> }
  | { readonly kind: "set"; readonly field: Field; readonly value: Plain }
);

/** A wish, in the configuration as the edits so far have left it. */
export interface Target {
  readonly wish: EditRequest;
  readonly comparison: Comparison;
  readonly slot: SlotComparison;
}

/** A way to grant a wish. Only the proof says whether it does. */
export interface CandidateEdit {
  readonly at: Span;
  readonly edits: readonly SpanEdit[];
}

export function wayAt(at: Span, edits: readonly SpanEdit[] | undefined): CandidateEdit[] {
  return edits ? [{ at, edits }] : [];
}
