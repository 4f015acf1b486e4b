import type { CautionCode, Code } from "./codes.ts";
import { type Advice, type Cure, curesFrom } from "./cure.ts";
import { type Location, locate, type Position } from "./location.ts";

/** What is wrong, and what to do about it. It is plain data, so that another process can send it. */
export interface Diagnostic {
  readonly code: Code;
  /** An error means exit status 1 and a problem 2. The others change no status. */
  readonly severity: "error" | "problem" | "warning" | "note";
  readonly address?: string | undefined;
  readonly location?: Location | undefined;
  /** A clause about the address, without a full stop. */
  readonly message: string;
  /** Alternatives, the best first. Each is here only if its precondition holds. */
  readonly cures: readonly Cure[];
}

type Constructor = <Given extends Code>(
  code: Given,
  address: string | undefined,
  message: string,
  advice: [Given] extends [CautionCode] ? string | readonly (string | false)[] : Advice,
  at?: Position | Location,
) => Diagnostic;

function withSeverity(severity: Diagnostic["severity"]): Constructor {
  return (code, address, message, advice, at) => ({
    code,
    severity,
    address,
    location: at && locate(at),
    message,
    cures: curesFrom(advice),
  });
}

export const problem = withSeverity("problem");
export const warning = withSeverity("warning");
export const note = withSeverity("note");
