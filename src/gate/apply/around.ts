import type { Plan } from "../../terraform/plan.ts";
import type { Gate } from "../gate.ts";

/** One run of the binary's `apply`, which has been approved and has passed the guard. */
export interface Applying {
  readonly plan: Plan;
  readonly gate: Gate;
  /** False if the requests of a provider go past the gate. */
  readonly isGated: boolean;
  readonly interrupted: AbortSignal;
  /** Resolves to the binary's exit status. */
  apply(): Promise<number>;
}

/** Takes steps of its own before and after `apply`, which it calls at most once. Resolves to the exit status. */
export type AroundApply = (applying: Applying) => Promise<number>;
