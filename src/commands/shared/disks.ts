import type { ObserveOptions } from "../../drift/engine.ts";
import type { Io } from "../../support/io.ts";
import { progressBar } from "./progress.ts";

export const ADDRESSES = { type: "string", array: true, describe: "Only these guests or modules" } as const;

export function observeOptions(
  flags: { readonly addresses?: readonly string[] | undefined; readonly wait?: number | undefined },
  io: Io,
): ObserveOptions {
  return { addresses: flags.addresses, waitSeconds: flags.wait, progress: progressBar(io, "Reading guests") };
}
