import { mention, tfpx } from "../support/cure.ts";
import { UserError } from "../support/errors.ts";
import { didYouMean, nearest } from "../support/nearest.ts";
import type { Area, Page } from "./page.ts";
import { CHANGES } from "./pages/changes.ts";
import { CONFIGURATION } from "./pages/configuration.ts";
import { CONVERT } from "./pages/convert.ts";
import { DISKS } from "./pages/disks.ts";
import { DOCTOR } from "./pages/doctor.ts";
import { ERRORS } from "./pages/errors.ts";
import { GATE } from "./pages/gate.ts";
import { GUARD } from "./pages/guard.ts";
import { IDENTITY } from "./pages/identity.ts";
import { IMPORT } from "./pages/import.ts";
import { KEPT_DATA } from "./pages/kept-data.ts";
import { MIGRATION } from "./pages/migration.ts";
import { NODES } from "./pages/nodes.ts";
import { REACHING } from "./pages/reaching.ts";
import { ROLLING } from "./pages/rolling.ts";
import { SETTINGS } from "./pages/settings.ts";

/** In the order of the manual. */
export const AREAS: readonly Area[] = [
  CONFIGURATION,
  NODES,
  MIGRATION,
  IDENTITY,
  SETTINGS,
  DISKS,
  GUARD,
  KEPT_DATA,
  ROLLING,
  GATE,
  CHANGES,
  IMPORT,
  CONVERT,
  REACHING,
  DOCTOR,
  ERRORS,
].filter(({ pages }) => Object.keys(pages).length > 0);

export interface Entry extends Page {
  readonly code: string;
  /** A path in the repository. */
  readonly manual: string;
}

export const ENTRIES: readonly Entry[] = AREAS.flatMap(({ manual, pages }) =>
  Object.entries(pages).map(([code, page]) => ({ code, ...page, manual: `docs/${manual}` })),
);

/** The entry of a code that a user typed, or the error that says which they may mean. */
export function lookUp(code: string): Entry | UserError {
  const entry = ENTRIES.find((each) => each.code === code);
  if (entry) return entry;
  const codes = ENTRIES.map((each) => each.code);
  const advice = [didYouMean(nearest(code, codes)), `${mention(tfpx("explain"))} lists the codes.`];
  return new UserError(`tfpx has no code ${JSON.stringify(code)}`, advice, { code: "usage" });
}
