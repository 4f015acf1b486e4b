import { groupBy, unique } from "../../support/collections.ts";
import { nextStepOf } from "../../support/cure.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { locationOf } from "../../support/location.ts";
import { byteOrder, listed } from "../../support/text.ts";

export interface RootDiagnostic extends Diagnostic {
  /** The root module or unit in which the address holds. */
  readonly root: string;
}

/** All that `check` has to say. A note or an error says why a root module was not checked, or not wholly. */
export type Report = readonly RootDiagnostic[];

export function inRoot(root: string, diagnostics: readonly Diagnostic[]): RootDiagnostic[] {
  return diagnostics.map((diagnostic) => ({ ...diagnostic, root }));
}

/** One diagnostic as it is printed: for all the instances that have it. */
export interface ReportLine extends RootDiagnostic {
  readonly addresses: readonly string[];
}

export type Sections = Record<"findings" | "notes" | "errors", readonly ReportLine[]>;

/** Findings are in order of file and line. */
export function sectionsOf(report: Report): Sections {
  const groups = groupBy(report, (each) =>
    JSON.stringify([each.code, each.severity, each.root, each.location, each.message, nextStepOf(each)]),
  );
  const lines = [...groups.values()].map((group) => ({
    ...(group[0] as RootDiagnostic),
    addresses: unique(group.flatMap(({ address }) => address ?? [])),
  }));
  const of = (...severities: Diagnostic["severity"][]): ReportLine[] =>
    lines.filter(({ severity }) => severities.includes(severity));
  return {
    findings: of("problem", "warning").sort(
      ({ location: a }, { location: b }) => byteOrder(a?.path ?? "", b?.path ?? "") || (a?.line ?? 0) - (b?.line ?? 0),
    ),
    notes: of("note"),
    errors: of("error"),
  };
}

export function sentenceOf({ addresses, message }: ReportLine): string {
  return `${addresses.length > 0 ? `${listed(addresses)}: ` : ""}${message}.`;
}

/** A note or an error has no column for its place or its addresses, so they lead its text. */
export function remarkOf({ location, addresses, message }: ReportLine): string {
  return [location && locationOf(location), listed(addresses), message].filter(Boolean).join(": ");
}

export interface Paths {
  /** From the top of the repository, with forward slashes, which is how a forge names files. */
  inRepository(path: string): string;
  /** Makes the paths in a message relative. */
  shorten(text: string): string;
}
