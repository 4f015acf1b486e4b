import { relative } from "node:path";
import { Chalk } from "chalk";
import { type Cure, commandLine, nextStepOf, tfpx } from "../../support/cure.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import type { Io, Output } from "../../support/io.ts";
import { shortenPaths } from "../../support/location.ts";
import { printable, printableJson } from "../../support/text.ts";
import { runnable } from "./cures.ts";
import { JSON_VERSION } from "./report-error.ts";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** Text, and how to show it on a terminal. */
export type Cell = string | { readonly text: string; readonly style?: Style | undefined };

function textOf(cell: Cell): string {
  return typeof cell === "string" ? cell : cell.text;
}

/** All that a command prints. With `--json`, stdout carries one document, and what is meant for people goes to stderr. */
export class Terminal {
  /** The root module that is being reported on, where a command handles several. */
  root: string | undefined;
  private readonly stream: Output;
  private readonly chalk: InstanceType<typeof Chalk>;

  constructor(
    private readonly io: Io,
    readonly isJson = false,
  ) {
    this.stream = isJson ? io.stderr : io.stdout;
    this.chalk = new Chalk({ level: this.stream.isTTY && !io.env.NO_COLOR && io.env.TERM !== "dumb" ? 1 : 0 });
  }

  /** One line. Control characters are made visible, and paths relative. */
  print(...cells: readonly Cell[]): void {
    this.stream.write(`${cells.map((cell) => this.styled(cell, this.shorten(textOf(cell)))).join("")}\n`);
  }

  /** Lines that must appear as they are, such as those of a diff. */
  verbatim(lines: readonly Cell[]): void {
    this.stream.write(lines.map((line) => `${this.styled(line, textOf(line))}\n`).join(""));
  }

  table(header: readonly string[], rows: readonly (readonly Cell[])[]): void {
    const all = [header.map((text): Cell => ({ text, style: "bold" })), ...rows];
    const plain = (cell: Cell = ""): string => printable(textOf(cell)).replace(/[\n\t]/g, " ");
    const widths = header.map((_, column) =>
      all.reduce((widest, row) => Math.max(widest, plain(row[column]).length), 0),
    );
    const pad = (cell: Cell, column: number): string =>
      this.styled(cell, plain(cell)) + " ".repeat((widths[column] ?? 0) - plain(cell).length);
    this.stream.write(all.map((row) => `${row.map(pad).join("  ").trimEnd()}\n`).join(""));
  }

  /** Prints the document of `--json`, and nothing without that flag. */
  json(document: object): void {
    if (this.isJson) this.io.stdout.write(`${printableJson({ version: JSON_VERSION, ...document }, 2)}\n`);
  }

  /** The same diagnostic, with commands that can be typed as they are. */
  runnable<Item extends Pick<Diagnostic, "cures">>(diagnostic: Item, root = this.root): Item {
    return { ...diagnostic, cures: runnable(diagnostic.cures, this.io, root) };
  }

  /** A cure's words, for a line that is no diagnostic. */
  words(advice: Cure): string {
    return nextStepOf(this.runnable({ cures: [advice] }));
  }

  /** A person at a terminal is shown the way to a code's page. Logs stay as they are, and JSON has the code. */
  pointTo(code: Diagnostic["code"]): void {
    if (this.stream.isTTY) this.print({ text: `  More: ${commandLine(tfpx("explain", code))}`, style: "dim" });
  }

  /** These flags are not repeated in the commands. */
  remindOfFlags(diagnostics: readonly Diagnostic[]): void {
    const flags = ["var", "state"].filter((name) =>
      this.io.argv?.some((word) => word.replace(/^--?|=.*/gs, "") === name && word[0] === "-"),
    );
    const hasCommand = diagnostics.some(({ cures }) =>
      cures.some(({ steps }) => steps.some(({ kind }) => kind === "command")),
    );
    if (flags.length > 0 && hasCommand)
      this.print({ text: `Give these commands the same --${flags.join(" and --")} as this run.`, style: "dim" });
  }

  get cwd(): string {
    return this.io.cwd;
  }

  /** A directory as people know it. */
  nameOf(directory: string): string {
    return relative(this.io.cwd, directory) || ".";
  }

  shorten(text: string): string {
    return shortenPaths(text, this.io.cwd);
  }

  private styled(cell: Cell, text: string): string {
    return typeof cell === "object" && cell.style ? this.chalk[cell.style](printable(text)) : printable(text);
  }
}

const WIDTH = 24;
/** A log gets this many lines, and none for work that is over before anyone wonders. */
const LOG_LINES = 10;
const FEWEST_LOGGED = 50;

/** Gives a function to call as work advances. It draws a bar on a terminal, and writes a few lines to a log. */
export function progressBar({ stderr, env }: Io, label: string): (done: number, total: number) => void {
  const isTerminal = stderr.isTTY && env.TERM !== "dumb";
  let logged = 0;
  return (done, total) => {
    if (isTerminal) {
      const bar = "#".repeat(Math.floor((WIDTH * done) / total)).padEnd(WIDTH, ".");
      stderr.write(`\r\x1b[K${done < total ? `${label} [${bar}] ${done}/${total}` : ""}`);
      return;
    }
    const step = Math.floor((LOG_LINES * done) / total);
    if (total >= FEWEST_LOGGED && step > logged) stderr.write(`${label}: ${done}/${total}\n`);
    logged = step;
  };
}
