import { groupBy } from "../../support/collections.ts";
import { nextStepOf } from "../../support/cure.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { EXIT } from "../../support/io.ts";
import { locationOf } from "../../support/location.ts";
import { listed } from "../../support/text.ts";
import { curesAsJson } from "./cures.ts";
import type { Cell, Terminal } from "./terminal.ts";

const LABELS: Readonly<Record<Diagnostic["severity"], Cell>> = {
  error: { text: "Error:", style: "red" },
  problem: { text: "Problem:", style: "red" },
  warning: { text: "Warning:", style: "yellow" },
  note: { text: "Note:", style: "dim" },
};

export function exitStatusOf(diagnostics: readonly Diagnostic[]): number {
  if (diagnostics.some(({ severity }) => severity === "error")) return EXIT.error;
  return diagnostics.some(({ severity }) => severity === "problem") ? EXIT.needsPerson : EXIT.done;
}

/** Problems come last, where they are seen. Guests with the same news share one entry. */
export function printDiagnostics(terminal: Terminal, diagnostics: readonly Diagnostic[]): void {
  const ordered = diagnostics
    .map((each) => terminal.runnable(each))
    .toSorted((a, b) => Number(a.severity === "problem") - Number(b.severity === "problem"));
  for (const group of groupBy(ordered, (each) =>
    [each.location && locationOf(each.location), each.message, nextStepOf(each)].join(),
  ).values()) {
    const { code, severity, message, cures, location: at } = group[0] as Diagnostic;
    const subjects = listed(
      group.flatMap(({ address }) => address ?? []),
      10,
    );
    terminal.print();
    terminal.print(LABELS[severity], { text: subjects && ` ${subjects}`, style: "bold" });
    terminal.print(`  ${at ? `${locationOf(at)}: ` : ""}${message}.\n  ${nextStepOf({ cures })}`);
    terminal.pointTo(code);
  }
  terminal.remindOfFlags(diagnostics);
}

export function diagnosticsAsJson(
  terminal: Terminal,
  diagnostics: readonly Diagnostic[],
): { problems: object[]; warnings: object[] } {
  const of = (...wanted: Diagnostic["severity"][]): object[] =>
    diagnostics
      .filter(({ severity }) => wanted.includes(severity))
      .map((each) => terminal.runnable(each))
      .map(({ code, address = null, location: at, message, cures }) => ({
        code,
        address,
        location: at ? terminal.shorten(locationOf(at)) : null,
        message: terminal.shorten(message),
        ...curesAsJson(cures, terminal.cwd),
      }));
  return { problems: of("error", "problem"), warnings: of("warning", "note") };
}

/** Ends a command: prints its diagnostics and its JSON document, and gives the exit status. */
export function conclude(terminal: Terminal, diagnostics: readonly Diagnostic[], json: object): number {
  printDiagnostics(terminal, diagnostics);
  terminal.json({ ...json, ...diagnosticsAsJson(terminal, diagnostics) });
  return exitStatusOf(diagnostics);
}
