import type { SpanEdit } from "../hcl/source.ts";
import { remember } from "../support/collections.ts";
import type { Goal } from "./goal.ts";
import type { Candidate, Option } from "./search.ts";

function touch(one: SpanEdit, other: SpanEdit): boolean {
  return one.file === other.file && one.start <= other.end && other.start <= one.end;
}

/** Different keys can be added to one object together, since each brings its own comma or line. An empty one gets no comma. */
function addUp(one: Candidate, other: Candidate): boolean {
  const onlyInserts = ({ kind, edits }: Candidate): boolean =>
    kind === "key" && edits.every(({ start, end, text }) => start === end && /^[,\r\n]/.test(text));
  return one.at === other.at && one.claim !== other.claim && onlyInserts(one) && onlyInserts(other);
}

function clash(one: Candidate, other: Candidate): boolean {
  return one !== other && one.edits.some((edit) => other.edits.some((each) => touch(edit, each))) && !addUp(one, other);
}

/**
 * Two settings of a guest may need the same text, as when each adds a key to `{}`. The later one then waits for another
 * round, and does not settle for a worse option. The first never waits, so every round gets somewhere.
 */
export class Turns {
  readonly postponed = new Set<Goal>();
  private readonly offered = new Map<string, { readonly turn: number; readonly candidate: Candidate }[]>();
  private turns = 0;

  of(goal: Goal, options: Iterable<Option>): Iterator<Option> {
    return this.until(goal, options, this.turns++);
  }

  private *until(goal: Goal, options: Iterable<Option>, turn: number): Generator<Option> {
    const offered = remember(this.offered, goal.address, () => []);
    for (const option of options) {
      if (goal.isSetting && option.kind !== "obstacle") {
        if (offered.some((each) => each.turn < turn && clash(each.candidate, option))) {
          this.postponed.add(goal);
          return;
        }
        offered.push({ turn, candidate: option });
      }
      yield option;
    }
  }
}
