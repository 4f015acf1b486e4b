import type { Plan } from "../../terraform/plan.ts";

export interface SavedPlan {
  readonly file: string;
  readonly plan: Plan;
}

/** What a further plan covers. */
export interface Selection {
  /** In place of the user's own `-target` and `-exclude`, which hold if this is left out. */
  readonly targets?: readonly string[];
  /** In place of the user's own `-replace`. */
  readonly replace: readonly string[];
}

/** The means to carry out an approved plan in parts, all behind one gate. */
export interface Steps {
  readonly approved: SavedPlan;
  readonly interrupted: AbortSignal;
  readonly isGated: boolean;
  /** Plans again with the same variables. It shows nothing and asks nothing, and overwrites the last such plan. */
  plan(selection: Selection): Promise<SavedPlan>;
  /** Resolves to the exit status. `onApplied` is called as soon as the binary has succeeded. */
  apply(saved: SavedPlan, onApplied?: () => void): Promise<number>;
}
