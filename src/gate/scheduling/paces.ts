import { remember } from "../../support/collections.ts";
import { attempt, UserError } from "../../support/errors.ts";
import type { CopyLimits } from "./copies.ts";
import type { Memory } from "./memory.ts";
import { Pace } from "./pace.ts";
import type { Tuning } from "./tuner.ts";

interface Entry {
  readonly cluster: string;
  readonly label: string;
  readonly recalled: Tuning;
  readonly pace: Pace;
}

/** The pace of each storage in one run, from memory and back to it. */
export class Paces {
  readonly #entries = new Map<string, Entry>();

  constructor(
    private readonly copies: CopyLimits,
    private readonly memory: Memory,
    private readonly say: (message: string) => void,
  ) {}

  /** @param label Names the node too, for a local storage. */
  of(cluster: string, storage: string, label: string): Pace {
    return remember(this.#entries, JSON.stringify([cluster, label]), () => {
      const recalled = this.memory.recall(cluster, label);
      const announce = (limit: number, reason: string): void =>
        this.say(`${label}: ${reason}, so the limit on copies is now ${limit}`);
      return { cluster, label, recalled, pace: new Pace(recalled, this.copies(storage), announce) };
    }).pace;
  }

  save(): void {
    const failure = attempt(() => {
      for (const { cluster, label, recalled, pace } of this.#entries.values()) {
        if (pace.tuning !== recalled) this.memory.keep(cluster, label, pace.tuning);
      }
    });
    if (!(failure instanceof UserError)) return;
    this.say(
      `${failure.message}, so the next run measures the storages anew. Set TFPX_CACHE_DIR to another directory, or to "off".`,
    );
  }
}
