import { errorCode, UserError } from "../../support/errors.ts";
import { EXIT, type Io } from "../../support/io.ts";
import { printable } from "../../support/text.ts";
import { curesAsJson } from "./cures.ts";
import { shortenPaths } from "./paths.ts";

export const JSON_VERSION = 1;

export interface Failure {
  readonly message: string;
  readonly nextStep: string;
}

/** The message of an unforeseen error might quote a secret, so only its kind and its place in the code are shown. */
export function describeFailure(error: unknown, cwd: string): Failure {
  if (error instanceof UserError)
    return { message: shortenPaths(error.message, cwd), nextStep: shortenPaths(error.nextStep, cwd) };
  if (error instanceof Error && "syscall" in error)
    return { message: shortenPaths(error.message, cwd), nextStep: "Correct that, and run tfpx again." };
  const place = error instanceof Error ? /^\s+at (\S+)/m.exec(error.stack ?? "")?.[1] : undefined;
  const kind = errorCode(error) ?? (error instanceof Error ? error.name : typeof error);
  return {
    message: `unexpected ${kind}${place ? ` in ${place}` : ""}`,
    nextStep: "Please report this as a bug. TFPX_DEBUG=1 shows the details.",
  };
}

export function reportError(error: unknown, wantsJson: boolean, io: Io): number {
  const failure = describeFailure(error, io.cwd);
  io.stderr.write(printable(`Error: ${failure.message}\n${failure.nextStep}\n`));
  if (io.env.TFPX_DEBUG && error instanceof Error) io.stderr.write(`${error.stack}\n`);
  const { code, cures } = error instanceof UserError ? error : new UserError(failure.message, failure.nextStep);
  const json = { ...failure, code, ...curesAsJson(cures, io.cwd) };
  if (wantsJson) io.stdout.write(`${JSON.stringify({ version: JSON_VERSION, error: json }, null, 2)}\n`);
  return EXIT.error;
}
