import { execa } from "execa";
import { UserError } from "./errors.ts";

/**
 * Starts every child of tfpx. It is execa without the defaults that end a child: one that is killed in the middle of an
 * apply or a push loses state. `env` is the child's whole environment, so that what was left out of it stays out.
 */
export const launch = execa({
  cleanup: false,
  forceKillAfterDelay: false,
  extendEnv: false,
  reject: false,
  stripFinalNewline: false,
  // A hidden child on Windows gets no Ctrl-C.
  windowsHide: false,
  // NODE_DEBUG=execa would print arguments and state.
  verbose: "none",
});

/** execa's own message quotes the arguments, which may be secrets. */
export function cannotStart(program: string, code: string | undefined, advice: string): UserError {
  return new UserError(
    code === "ENOENT" ? `${program} was not found` : `${program} cannot be started (${code})`,
    advice,
  );
}
