import { relative } from "node:path";
import type { Finding, Remark, Report } from "../../checks/finding.ts";
import { sentenceOf } from "../../checks/report/wording.ts";
import { groupBy } from "../../support/collections.ts";
import { curesFrom } from "../../support/cure.ts";
import { EXIT } from "../../support/io.ts";
import { listed } from "../../support/text.ts";
import { curesAsJson } from "./cures.ts";
import type { Style, Terminal } from "./terminal.ts";

export function statusOfReport({ findings, errors }: Report): number {
  if (errors.length > 0) return EXIT.error;
  return findings.some(({ severity }) => severity === "problem") ? EXIT.needsPerson : EXIT.done;
}

/** Root modules with the same news share one entry. */
export function printRemarks(terminal: Terminal, { notes, errors }: Report, cwd: string): void {
  const print = (label: string, style: Style, remarks: readonly Remark[]): void => {
    for (const group of groupBy(remarks, ({ message }) => message).values()) {
      const { message, nextStep } = group[0] as Remark;
      const roots = group.map(({ root }) => relative(cwd, root) || ".");
      const where = roots.join() === "." ? "" : ` (${listed(roots)})`;
      terminal.print({ text: `${label}${where}:`, style }, ` ${message}\n  ${nextStep}`);
    }
  };
  print("Note", "dim", notes);
  print("Error", "red", errors);
}

export function printFindings(terminal: Terminal, findings: readonly Finding[], cwd: string): void {
  for (const finding of findings) {
    const { location, rule, severity, root, nextStep } = finding;
    const rootName = relative(cwd, root) || ".";
    terminal.print(
      { text: location ? `${relative(cwd, location.path)}:${location.line}:` : `${rootName}:`, style: "bold" },
      {
        text: severity === "problem" ? ` ${rule}:` : ` warning: ${rule}:`,
        style: severity === "problem" ? "red" : "yellow",
      },
      ` ${sentenceOf(finding)}\n  ${nextStep}`,
      { text: rootName === "." ? "" : ` (in ${rootName})`, style: "dim" },
    );
  }
}

export function reportAsJson(
  terminal: Terminal,
  { findings, notes, errors }: Report,
  cwd: string,
): Record<keyof Report, object[]> {
  const withShortPaths = ({ root, message, nextStep, code, cures }: Remark): object => ({
    root: relative(cwd, root) || ".",
    message: terminal.shorten(message),
    code,
    ...curesAsJson(cures ?? curesFrom(nextStep), cwd),
  });
  return {
    findings: findings.map((finding) => ({
      rule: finding.rule,
      severity: finding.severity,
      path: finding.location ? relative(cwd, finding.location.path) : null,
      line: finding.location?.line ?? null,
      addresses: finding.addresses,
      ...withShortPaths({ ...finding, code: finding.rule }),
    })),
    notes: notes.map(withShortPaths),
    errors: errors.map(withShortPaths),
  };
}
