import { nextStepOf } from "../../support/cure.ts";
import { printable } from "../../support/text.ts";
import { type Paths, type ReportLine, remarkOf, type Sections, sentenceOf } from "./report.ts";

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
export function asAnnotations({ findings, notes, errors }: Sections, { inRepository, shorten }: Paths): string {
  const remarks = (level: string, all: readonly ReportLine[]): string[] =>
    all.map((each) =>
      annotation(
        level,
        { title: `tfpx: ${inRepository(each.root)}` },
        shorten(`${remarkOf(each)}\n${nextStepOf(each)}`),
      ),
    );
  return [
    ...findings.map((finding) => {
      const { severity, location, code } = finding;
      const properties = { file: location && inRepository(location.path), line: location?.line, title: `tfpx ${code}` };
      return annotation(
        severity === "problem" ? "error" : "warning",
        properties,
        shorten(`${sentenceOf(finding)}\n${nextStepOf(finding)}`),
      );
    }),
    ...remarks("notice", notes),
    ...remarks("error", errors),
  ].join("");
}
