import { logSchema } from "../../pve/tasks.ts";
import type { Copy, Pace, Phase } from "../scheduling/pace.ts";
import { type Ask, read } from "./api.ts";
import { taskPath } from "./tasks.ts";

/** PVE prints the first before it asks for the lock, and the second as soon as it has left it and moves data. */
function phaseAfter(line: string): Phase | undefined {
  if (/^create (full|linked) clone of drive /.test(line)) return "allocating";
  return /\btransferred\b|^drive mirror is starting/.test(line) ? "filling" : undefined;
}

/** Times one task for the storages that it copies onto. The API shows no lock, but the task's log shows when it is taken. */
export class CopyMeter {
  readonly #copies: readonly (readonly [Pace, Copy])[];
  #linesRead = 0;

  constructor(paces: readonly Pace[], bytes: number) {
    this.#copies = paces.map((pace) => [pace, pace.begin(bytes, performance.now())]);
  }

  async look(upid: string, ask: Ask): Promise<void> {
    if (this.#copies.length === 0) return;
    const log = await read(ask, `${taskPath(upid)}/log?start=${this.#linesRead}&limit=5000`, logSchema);
    // PVE makes up this line for a log that has nothing more.
    const added = (log ?? []).filter(({ n, t }) => n > this.#linesRead && t !== "no content");
    this.#linesRead += added.length;
    const now = performance.now();
    for (const phase of [...added.flatMap(({ t }) => phaseAfter(t) ?? []), "starting" as const]) {
      for (const [pace, copy] of this.#copies) pace.observe(copy, phase, now);
    }
  }

  end(outcome: { isDone: boolean }): void {
    for (const [pace, copy] of this.#copies) pace.end(copy, performance.now(), outcome);
  }
}
