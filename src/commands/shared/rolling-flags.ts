import type { Options } from "yargs";
import { UserError } from "../../support/errors.ts";
import { textFlag } from "./flags.ts";

const USUAL_TIMEOUT_SECONDS = 300;
/** A week, which is well within what a timer can hold. */
const MOST = 604_800;

export const ROLLING_FLAG = textFlag("Take at most this many running guests down at a time");

export const HEALTH_FLAGS = {
  "health-check": textFlag("With --rolling: a shell command that must succeed for each guest that comes back"),
  "health-timeout": textFlag(`With --rolling: seconds to wait for each guest; ${USUAL_TIMEOUT_SECONDS} by default`),
} satisfies Record<string, Options>;

export interface RollingFlags {
  readonly rolling?: string | undefined;
  readonly healthCheck?: string | undefined;
  readonly healthTimeout?: string | undefined;
}

export interface RollingSettings {
  readonly limit: number;
  readonly command: string | undefined;
  readonly timeoutSeconds: number;
}

function usage(message: string, advice: string): UserError {
  return new UserError(message, advice, { code: "usage" });
}

function numberOf(flag: string, text: string, unit: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= MOST) return Number(text);
  throw usage(`--${flag} ${JSON.stringify(text)} is not a number of ${unit}`, `Give a whole number from 1 to ${MOST}.`);
}

/** Undefined without `--rolling`. */
export function rollingSettings({ rolling, healthCheck, healthTimeout }: RollingFlags): RollingSettings | undefined {
  if (rolling === undefined) {
    if (healthCheck === undefined && healthTimeout === undefined) return undefined;
    throw usage(
      "--health-check and --health-timeout need --rolling",
      "Add --rolling 1 to take one guest down at a time.",
    );
  }
  // An unset shell variable gives this, and it would pass every guest.
  if (healthCheck?.trim() === "") throw usage("--health-check is empty", "Give it a command, or leave it out.");
  return {
    limit: numberOf("rolling", rolling, "guests"),
    command: healthCheck,
    timeoutSeconds:
      healthTimeout === undefined ? USUAL_TIMEOUT_SECONDS : numberOf("health-timeout", healthTimeout, "seconds"),
  };
}
