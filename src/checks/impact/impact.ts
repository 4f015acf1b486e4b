// What an apply does to each guest. All that is here may be printed: it holds no secret and no sensitive value.

export type EffectKind =
  | "create"
  | "destroy"
  | "replace"
  | "restart"
  | "stop"
  | "start"
  | "migrate"
  | "revert"
  | "detach-volume"
  | "free-volume"
  /** Only with `--keep-data`. */
  | "keep-volume";

export interface Effect {
  readonly kind: EffectKind;
  /** A clause with the guest for its subject, such as "restarts, for memory (2048 to 4096)". */
  readonly message: string;
  /** It may or may not happen. */
  readonly isDoubtful?: boolean;
  /** The settings that cause it, or that it reverts. */
  readonly settings?: readonly string[];
  readonly volume?: string;
  readonly bytes?: number | undefined;
}

export interface GuestImpact {
  readonly address: string;
  /** Undefined if it is known only after apply, or is sensitive. */
  readonly vmid: number | undefined;
  /** Such as `VM 101 (web)`. */
  readonly name: string;
  /** Undefined if the guest does not exist yet, or could not be read. */
  readonly isRunning: boolean | undefined;
  readonly effects: readonly Effect[];
  /** Clauses about changes that wait for a restart, and about what tfpx could not find out. */
  readonly notes: readonly string[];
  readonly unknown: readonly string[];
  /** The other resources that are replaced because of this change. */
  readonly replaces: readonly string[];
}

const INTERRUPTING: readonly EffectKind[] = ["restart", "stop", "replace", "destroy"];

/** The effects that take, or may take, a running guest down. */
export function interruptions({ effects, isRunning }: GuestImpact): Effect[] {
  return isRunning === false ? [] : effects.filter(({ kind }) => INTERRUPTING.includes(kind));
}

/** Whether a second look has found a harm that the first did not. */
export function isWorse(now: readonly GuestImpact[], before: readonly GuestImpact[]): boolean {
  const harms = (impact: readonly GuestImpact[]): string[] =>
    impact.flatMap(({ address, effects }) =>
      effects.flatMap(({ kind, volume, settings = [] }) =>
        (kind === "revert" ? settings : [volume]).map((what) => [address, kind, what].join(" ")),
      ),
    );
  const shown = new Set(harms(before));
  return harms(now).some((harm) => !shown.has(harm));
}
