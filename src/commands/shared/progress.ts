import type { Io } from "../../support/io.ts";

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
