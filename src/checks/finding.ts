import { note } from "../support/diagnostic.ts";
import type { Report } from "./report/report.ts";

export type { Report };

export function reportOf(parts: {
  findings?: Report;
  notes?: { root: string; message: string; nextStep: string }[];
}): Report {
  const notes = (parts.notes ?? []).map(({ root, message, nextStep }) => ({
    ...note("not-compared", undefined, message, nextStep),
    root,
  }));
  return [...(parts.findings ?? []), ...notes];
}
