import { diagnose } from "../doctor/doctor.ts";
import { nextStepOf } from "../support/cure.ts";
import type { Diagnostic } from "../support/diagnostic.ts";
import { counted } from "../support/text.ts";
import { defineCommand } from "./command.ts";
import { curesAsJson } from "./shared/cures.ts";
import { exitStatusOf } from "./shared/diagnostics.ts";
import { COMMON_FLAGS, projectOptions } from "./shared/flags.ts";
import { type Style, Terminal } from "./shared/terminal.ts";

const VERDICTS = { note: "ok", warning: "warning", problem: "problem", error: "problem" };
const STYLES: Readonly<Record<string, Style>> = { ok: "green", warning: "yellow", problem: "red" };
const [VERDICT_WIDTH, CHECK_WIDTH] = [11, 14];

function print(terminal: Terminal, line: Diagnostic): void {
  const [verdict, text] = [VERDICTS[line.severity], `${line.message}\n${nextStepOf(line)}`.trimEnd()];
  terminal.print(
    { text: `  ${verdict}`.padEnd(VERDICT_WIDTH), style: STYLES[verdict] },
    line.code.padEnd(CHECK_WIDTH),
    text.replaceAll("\n", `\n${" ".repeat(VERDICT_WIDTH + CHECK_WIDTH)}`),
  );
}

export const command = defineCommand({
  flags: (parser) =>
    parser
      .options(COMMON_FLAGS)
      .example("$0 doctor", "Test this root module and each of its connections")
      .example("$0 doctor --endpoint https://pve2:8006", "Try another node, and see its fingerprint"),

  async run(flags, io, argv) {
    const terminal = new Terminal(io, flags.json);
    const sections = (await diagnose(projectOptions(flags, io, argv))).map(({ title, lines }) => ({
      title,
      lines: lines.map((line) => terminal.runnable(line)),
    }));
    for (const { title, lines } of terminal.isJson ? [] : sections) {
      terminal.print({ text: title, style: "bold" });
      for (const line of lines) print(terminal, line);
      terminal.print();
    }
    const all = sections.flatMap(({ title, lines }) => lines.map((each) => ({ section: title, ...each })));
    const count = (wanted: string): number => all.filter(({ severity }) => severity === wanted).length;
    terminal.print(`${counted(count("problem"), "problem")}, ${counted(count("warning"), "warning")}.`);
    terminal.json({
      checks: all.map(({ section, code, severity, message, cures }) => ({
        section,
        check: code,
        code,
        verdict: VERDICTS[severity],
        detail: terminal.shorten(message),
        ...curesAsJson(cures, io.cwd),
        ...(cures.length === 0 && { nextStep: null }),
      })),
    });
    return exitStatusOf(all);
  },
});
