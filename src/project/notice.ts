import type { Span } from "../hcl/source.ts";

/** Something to tell a person. A problem means exit status 2; a warning does not. */
export interface Notice {
  readonly severity: "problem" | "warning";
  /** Stable, for scripts. */
  readonly code: string;
  readonly address?: string | undefined;
  readonly at?: Span | undefined;
  /** A clause about the address, without a full stop. */
  readonly message: string;
  readonly nextStep: string;
}

export function problem(
  code: string,
  address: string | undefined,
  message: string,
  nextStep: string,
  at?: Span,
): Notice {
  return { severity: "problem", code, address, at, message, nextStep };
}

export function warning(
  code: string,
  address: string | undefined,
  message: string,
  nextStep: string,
  at?: Span,
): Notice {
  return { severity: "warning", code, address, at, message, nextStep };
}
