import { diagnose } from "../doctor/doctor.ts";
import type { Observation } from "../doctor/observation.ts";
import { curesFrom } from "../support/cure.ts";
import { EXIT } from "../support/io.ts";
import { counted } from "../support/text.ts";
import { defineCommand } from "./command.ts";
import { curesAsJson } from "./shared/cures.ts";
import { COMMON_FLAGS, projectOptions } from "./shared/flags.ts";
import { type Style, Terminal } from "./shared/terminal.ts";

const STYLES: Readonly<Record<Observation["verdict"], Style>> = { ok: "green", warning: "yellow", problem: "red" };
const [VERDICT_WIDTH, CHECK_WIDTH] = [11, 14];

function print(terminal: Terminal, { verdict, check, detail, nextStep }: Observation): void {
  const text = nextStep ? `${detail}\n${nextStep}` : detail;
  terminal.print(
    { text: `  ${verdict}`.padEnd(VERDICT_WIDTH), style: STYLES[verdict] },
    check.padEnd(CHECK_WIDTH),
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
    const sections = await diagnose(projectOptions(flags, io, argv));
    for (const { title, observations } of terminal.isJson ? [] : sections) {
      terminal.print({ text: title, style: "bold" });
      for (const observation of observations) print(terminal, observation);
      terminal.print();
    }
    const all = sections.flatMap(({ title, observations }) =>
      observations.map((each) => ({ section: title, ...each })),
    );
    const count = (wanted: string): number => all.filter(({ verdict }) => verdict === wanted).length;
    terminal.print(`${counted(count("problem"), "problem")}, ${counted(count("warning"), "warning")}.`);
    terminal.json({
      checks: all.map(({ detail, nextStep, ...rest }) => ({
        ...rest,
        detail: terminal.shorten(detail),
        ...curesAsJson(curesFrom(nextStep ?? ""), io.cwd),
        nextStep: nextStep ?? null,
      })),
    });
    return count("problem") > 0 ? EXIT.needsPerson : EXIT.done;
  },
});
