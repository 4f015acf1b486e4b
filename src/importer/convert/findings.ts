import type { Span } from "../../hcl/source.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { locationOf } from "../../support/location.ts";

/** What a conversion has to say about the text. Each obstacle is listed, and each warning given once. */
export class Findings {
  private readonly found = new Map<string, Diagnostic>();
  private readonly repeats = new Map<string, Set<string>>();

  refuse(at: Span, message: string, advice: string): void {
    this.found.set(`${locationOf(at)} ${message}`, problem("not-convertible", undefined, message, advice, at));
  }

  warn(at: Span, message: string): void {
    this.repeats.set(message, (this.repeats.get(message) ?? new Set()).add(locationOf(at)));
    if (!this.found.has(message))
      this.found.set(
        message,
        warning("converted-differently", undefined, message, "Read this part of the change.", at),
      );
  }

  get diagnostics(): Diagnostic[] {
    return [...this.found].map(([key, each]) => {
      const others = (this.repeats.get(key)?.size ?? 1) - 1;
      return others > 0 ? { ...each, message: `${each.message} (and so in ${others} more)` } : each;
    });
  }
}
