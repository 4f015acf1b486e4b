import { locationOf } from "../../hcl/source.ts";
import type { Notice } from "../../project/notice.ts";
import { groupBy } from "../../support/collections.ts";
import { EXIT } from "../../support/io.ts";
import { listed } from "../../support/text.ts";
import type { Terminal } from "./terminal.ts";

export function exitStatusOf(notices: readonly Notice[]): number {
  return notices.some(({ severity }) => severity === "problem") ? EXIT.needsPerson : EXIT.done;
}

/** Problems come last, where they are seen. Guests with the same news share one entry. */
export function printNotices(terminal: Terminal, notices: readonly Notice[]): void {
  const ordered = notices.toSorted((a, b) => Number(a.severity === "problem") - Number(b.severity === "problem"));
  for (const group of groupBy(ordered, ({ message, nextStep, at }) =>
    [at && locationOf(at), message, nextStep].join(),
  ).values()) {
    const { severity, message, nextStep, at } = group[0] as Notice;
    const subjects = listed(
      group.flatMap(({ address }) => address ?? []),
      10,
    );
    terminal.print();
    terminal.print(
      severity === "problem" ? { text: "Problem:", style: "red" } : { text: "Warning:", style: "yellow" },
      { text: subjects && ` ${subjects}`, style: "bold" },
    );
    terminal.print(`  ${at ? `${locationOf(at)}: ` : ""}${message}.\n  ${nextStep}`);
  }
}

export function noticesAsJson(
  terminal: Terminal,
  notices: readonly Notice[],
): { problems: object[]; warnings: object[] } {
  const of = (wanted: Notice["severity"]): object[] =>
    notices
      .filter(({ severity }) => severity === wanted)
      .map(({ code, address = null, at, message, nextStep }) => ({
        code,
        address,
        location: at ? terminal.shorten(locationOf(at)) : null,
        message: terminal.shorten(message),
        nextStep,
      }));
  return { problems: of("problem"), warnings: of("warning") };
}
