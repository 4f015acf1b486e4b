import { groupBy, unique } from "../support/collections.ts";
import type { Cure } from "../support/cure.ts";
import type { Location } from "../support/location.ts";
import { byteOrder } from "../support/text.ts";

/** What `check` reports. It is plain data, so that another process can send it. */
export interface Finding {
  /** Stable: comments, `--skip` and scripts name it. */
  readonly rule: string;
  /** A problem means exit status 2; a warning does not. */
  readonly severity: "problem" | "warning";
  /** The root module or unit in which the addresses hold. */
  readonly root: string;
  readonly addresses: readonly string[];
  readonly location?: Location | undefined;
  /** A clause that gives the consequence, without a full stop. */
  readonly message: string;
  readonly nextStep: string;
  readonly cures?: readonly Cure[];
}

/** Why a root module was not checked, or not wholly. */
export interface Remark {
  readonly root: string;
  readonly message: string;
  readonly nextStep: string;
  readonly code?: string;
  readonly cures?: readonly Cure[];
}

export interface Report {
  readonly findings: readonly Finding[];
  /** These change no exit status. */
  readonly notes: readonly Remark[];
  readonly errors: readonly Remark[];
}

export function reportOf(parts: Partial<Report>): Report {
  return { findings: [], notes: [], errors: [], ...parts };
}

/** In order of file and line. The instances of one block, which have the same news, share one finding. */
export function combine(reports: readonly Report[]): Report {
  const groups = groupBy(
    reports.flatMap(({ findings }) => findings),
    ({ rule, root, location, message, nextStep }) => JSON.stringify([rule, root, location, message, nextStep]),
  );
  const findings = [...groups.values()].map((group) => ({
    ...(group[0] as Finding),
    addresses: unique(group.flatMap(({ addresses }) => addresses)),
  }));
  const distinct = (remarks: readonly Remark[]): Remark[] => [
    ...new Map(remarks.map((remark) => [remark.root + remark.message, remark])).values(),
  ];
  return {
    findings: findings.sort(
      ({ location: a }, { location: b }) => byteOrder(a?.path ?? "", b?.path ?? "") || (a?.line ?? 0) - (b?.line ?? 0),
    ),
    notes: distinct(reports.flatMap(({ notes }) => notes)),
    errors: distinct(reports.flatMap(({ errors }) => errors)),
  };
}
