import type { Advice } from "../../support/cure.ts";

/** Why `disk push` leaves a slot as it is. */
export interface Refusal {
  readonly kind: "refusal";
  /** A clause that follows "but". */
  readonly reason: string;
  readonly cure: Advice;
}

export function refuse(reason: string, cure: Advice): Refusal {
  return { kind: "refusal", reason, cure };
}
