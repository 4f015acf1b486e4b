import type { ObserveOptions } from "../../drift/engine.ts";
import type { Io } from "../../support/io.ts";

const BAR = 30;

export const ADDRESSES = { type: "string", array: true, describe: "Only these guests or modules" } as const;

/** Drawn only on a terminal, and wiped when it is full. */
function progressBar({ stderr, env }: Io): ObserveOptions["progress"] {
  if (!stderr.isTTY || env.TERM === "dumb") return undefined;
  return (done, total) => {
    const bar = "#".repeat(Math.floor((done / total) * BAR)).padEnd(BAR, ".");
    stderr.write(`\rReading guests [${bar}] ${done}/${total}${done === total ? "\r\u001b[K" : ""}`);
  };
}

export function observeOptions(
  flags: { readonly addresses?: readonly string[] | undefined; readonly wait?: number | undefined },
  io: Io,
): ObserveOptions {
  return { addresses: flags.addresses, waitSeconds: flags.wait, progress: progressBar(io) };
}
