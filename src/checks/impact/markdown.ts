import { nextStepOf } from "../../support/cure.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { printable } from "../../support/text.ts";
import type { Summary } from "./summary.ts";

/** In a code span, a name from the cluster can neither mention anyone nor add markup. */
function code(text: string): string {
  const line = printable(text).replace(/\s+/g, " ");
  const fence = "`".repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : fence + line + fence;
}

/** Commands in backticks stay code, and a cure's lines of HCL become a block. */
function prose(text: string): string {
  const [first = "", ...block] = printable(text).split("\n");
  const parts = first.split(/`([^`]*)`/).map((part, index) => (index % 2 ? code(part) : escaped(part)));
  return [parts.join(""), ...(block.length > 0 ? ["", ...block.map((line) => `      ${line}`)] : [])].join("\n");
}

function escaped(text: string): string {
  return text.replace(/[\\`*_[\]<>&|~#$]/g, "\\$&").replace(/@/g, "@&#8203;");
}

function itemOf({ severity, address, message, cures }: Diagnostic): string {
  const label = { error: "Error", problem: "Refused", warning: "Warning", note: "Note" }[severity];
  return `- **${label}**${address ? ` ${code(address)}` : ""}: ${prose(`${message}. ${nextStepOf({ cures })}`)}`;
}

/** For a comment on a pull request. */
export function asMarkdown(
  { headline, guests }: Summary,
  advice: string | undefined,
  diagnostics: readonly Diagnostic[],
): string {
  const items = guests.flatMap(({ address, name, lines }) => [
    `- ${code(address)}${name && `: ${escaped(printable(name))}`}`,
    ...lines.map(({ text }) => `  - ${escaped(printable(text).replace(/\s+/g, " "))}`),
  ]);
  const blocks = [
    `### Impact: ${headline}`,
    items.join("\n"),
    advice && prose(advice),
    diagnostics.length > 0 && "### The guard",
    diagnostics.map(itemOf).join("\n"),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
