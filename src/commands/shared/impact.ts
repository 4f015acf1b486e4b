import type { Options } from "yargs";
import type { GuestImpact } from "../../checks/impact/impact.ts";
import { asMarkdown } from "../../checks/impact/markdown.ts";
import { type Summary, summaryOf } from "../../checks/impact/summary.ts";
import { unique } from "../../support/collections.ts";
import { cure, tfpx } from "../../support/cure.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import type { Style, Terminal } from "./terminal.ts";

export const RESTART_FLAG = {
  type: "boolean",
  describe: "--no-restart also refuses a plan that stops or restarts a running guest",
} as const satisfies Options;

const STYLES: Readonly<Record<string, Style>> = { harm: "red", doubt: "yellow" };

function adviceOn({ hasReverts }: Summary, terminal: Terminal): string | undefined {
  if (!hasReverts) return undefined;
  return terminal.words(cure`To keep what was changed on the cluster, run ${tfpx("sync")}, and plan again.`);
}

export function printImpact(terminal: Terminal, impact: readonly GuestImpact[]): void {
  const summary = summaryOf(impact);
  terminal.print({ text: "Impact:", style: "bold" }, ` ${summary.headline}`);
  for (const { address, name, lines } of summary.guests) {
    terminal.print({ text: `  ${address}`, style: "bold" }, name && `: ${name}`);
    for (const { text, weight } of lines) terminal.print({ text: `    ${text}`, style: STYLES[weight] });
  }
  const advice = adviceOn(summary, terminal);
  if (advice) terminal.print(`  ${advice}`);
}

export function impactAsMarkdown(
  terminal: Terminal,
  impact: readonly GuestImpact[],
  diagnostics: readonly Diagnostic[],
): string {
  const summary = summaryOf(impact);
  const runnable = diagnostics.map((each) => terminal.runnable(each));
  return terminal.shorten(asMarkdown(summary, adviceOn(summary, terminal), runnable));
}

export function impactAsJson(impact: readonly GuestImpact[]): object[] {
  return impact.map(({ address, vmid = null, isRunning = null, effects, notes, unknown, replaces }) => ({
    address,
    vmid,
    running: isRunning,
    effects: unique(effects.map(({ kind }) => kind)),
    details: effects.map(({ kind, isDoubtful, message, settings = [], volume = null, bytes = null }) => ({
      effect: kind,
      certain: !isDoubtful,
      message,
      settings,
      volume,
      bytes,
    })),
    replaces,
    notes,
    unknown,
  }));
}
