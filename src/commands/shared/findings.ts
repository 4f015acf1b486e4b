import { relative } from "node:path";
import { type ReportLine, remarkOf, type Sections, sentenceOf } from "../../checks/report/report.ts";
import { groupBy } from "../../support/collections.ts";
import { nextStepOf } from "../../support/cure.ts";
import { listed } from "../../support/text.ts";
import { curesAsJson } from "./cures.ts";
import type { Style, Terminal } from "./terminal.ts";

/** Root modules with the same news share one entry. */
export function printRemarks(terminal: Terminal, { notes, errors }: Sections): void {
  const print = (label: string, style: Style, remarks: readonly ReportLine[]): void => {
    for (const [text, group] of groupBy(remarks, (each) => `${remarkOf(each)}\n  ${nextStepOf(each)}`)) {
      const roots = group.map(({ root }) => terminal.nameOf(root));
      const where = roots.join() === "." ? "" : ` (${listed(roots)})`;
      terminal.print({ text: `${label}${where}:`, style }, ` ${text}`);
    }
  };
  print("Note", "dim", notes);
  print("Error", "red", errors);
}

export function printFindings(terminal: Terminal, { findings }: Sections): void {
  for (const finding of findings) {
    const { location, code, severity, root } = finding;
    const rootName = terminal.nameOf(root);
    terminal.print(
      { text: location ? `${relative(terminal.cwd, location.path)}:${location.line}:` : `${rootName}:`, style: "bold" },
      severity === "problem" ? { text: ` ${code}:`, style: "red" } : { text: ` warning: ${code}:`, style: "yellow" },
      ` ${sentenceOf(finding)}\n  ${nextStepOf(finding)}`,
      { text: rootName === "." ? "" : ` (in ${rootName})`, style: "dim" },
    );
  }
}

export function reportAsJson(
  terminal: Terminal,
  { findings, notes, errors }: Sections,
): Record<keyof Sections, object[]> {
  const { cwd } = terminal;
  const shared = ({ root, code, cures }: ReportLine, message: string): object => ({
    root: terminal.nameOf(root),
    message: terminal.shorten(message),
    code,
    ...curesAsJson(cures, cwd),
  });
  return {
    findings: findings.map((finding) => ({
      rule: finding.code,
      severity: finding.severity,
      path: finding.location ? relative(cwd, finding.location.path) : null,
      line: finding.location?.line ?? null,
      addresses: finding.addresses,
      ...shared(finding, finding.message),
    })),
    notes: notes.map((each) => shared(each, remarkOf(each))),
    errors: errors.map((each) => shared(each, remarkOf(each))),
  };
}
