import { errorCode, UserError } from "../../support/errors.ts";
import { EXIT, type Io } from "../../support/io.ts";
import { shortenPaths } from "../../support/location.ts";
import { printable } from "../../support/text.ts";
import { type CuresJson, curesAsJson, runnable } from "./cures.ts";

export const JSON_VERSION = 1;

/** The message of an unforeseen error might quote a secret, so only its kind and its place in the code are shown. */
export function asUserError(error: unknown): UserError {
  if (error instanceof UserError) return error;
  if (error instanceof Error && "syscall" in error)
    return new UserError(error.message, "Correct that, and run tfpx again.");
  const place = error instanceof Error ? /^\s+at (\S+)/m.exec(error.stack ?? "")?.[1] : undefined;
  const kind = errorCode(error) ?? (error instanceof Error ? error.name : typeof error);
  const message = `unexpected ${kind}${place ? ` in ${place}` : ""}`;
  return new UserError(message, "Please report this as a bug. TFPX_DEBUG=1 shows the details.", { code: "bug" });
}

/** The `error` of `--json`. */
export function describeFailure(
  error: unknown,
  cwd: string,
  argv?: readonly string[],
): { message: string; code: string } & CuresJson {
  const { message, code, cures } = asUserError(error);
  return { message: shortenPaths(message, cwd), code, ...curesAsJson(runnable(cures, { cwd, argv }), cwd) };
}

export function reportError(error: unknown, wantsJson: boolean, io: Io): number {
  const failure = describeFailure(error, io.cwd, io.argv);
  io.stderr.write(printable(`Error: ${failure.message}\n${failure.nextStep}\n`));
  if (io.env.TFPX_DEBUG && error instanceof Error) io.stderr.write(printable(`${error.stack}\n`));
  if (wantsJson) io.stdout.write(printable(`${JSON.stringify({ version: JSON_VERSION, error: failure }, null, 2)}\n`));
  return EXIT.error;
}
