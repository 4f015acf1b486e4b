// References that have no value afterwards, and mean something only to the conversion of the argument that holds them.
import type { Span } from "../../hcl/source.ts";
import type { GivenArgument } from "../../providers/conversion/blocks.ts";
import type { Linked, Reading } from "../../providers/conversion/schema.ts";
import type { Findings } from "./findings.ts";

interface Link {
  readonly at: Span;
  readonly reading: Reading;
  /** Undefined where the reference does not name the resource itself. */
  readonly target: Linked | undefined;
}

export class Links {
  private readonly links = new Map<Span, Link>();
  private readonly taken = new Set<Span>();

  add(link: Link): void {
    this.links.set(link.at, link);
  }

  take({ term, origin: { span } }: GivenArgument): Linked | undefined {
    for (const { at, reading, target } of this.links.values()) {
      if (!target || at.file !== span.file || at.start < span.start || at.end > span.end || reading.text !== term.text)
        continue;
      this.taken.add(at);
      return target;
    }
    return undefined;
  }

  refuseRest(findings: Findings): void {
    for (const { at, reading } of this.links.values())
      if (reading.onlyLinked && !this.taken.has(at))
        findings.refuse(at, reading.onlyLinked.problem, reading.onlyLinked.advice);
  }
}
