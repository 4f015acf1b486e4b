import { printable } from "../../support/text.ts";
import type { Report } from "../finding.ts";
import { type Paths, sentenceOf } from "./wording.ts";

/** The runner reads a command up to the end of its line, and decodes these again. */
function escaped(text: string, special = /[%\r\n]/g): string {
  return printable(text.replace(special, encodeURIComponent));
}

function annotation(level: string, properties: Record<string, string | number | undefined>, message: string): string {
  const pairs = Object.entries(properties).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name}=${escaped(String(value), /[%\r\n:,]/g)}`],
  );
  return `::${level} ${pairs.join(",")}::${escaped(message)}\n`;
}

/** Workflow commands, which GitHub Actions shows beside the lines of a pull request. */
export function asAnnotations({ findings, notes, errors }: Report, { inRepository, shorten }: Paths): string {
  const remarks = (level: string, all: Report["notes"]): string[] =>
    all.map(({ root, message, nextStep }) =>
      annotation(level, { title: `tfpx: ${inRepository(root)}` }, shorten(`${message}\n${nextStep}`)),
    );
  return [
    ...findings.map((finding) => {
      const { severity, location, rule, nextStep } = finding;
      const properties = { file: location && inRepository(location.path), line: location?.line, title: `tfpx ${rule}` };
      return annotation(
        severity === "problem" ? "error" : "warning",
        properties,
        shorten(`${sentenceOf(finding)}\n${nextStep}`),
      );
    }),
    ...remarks("notice", notes),
    ...remarks("error", errors),
  ].join("");
}
