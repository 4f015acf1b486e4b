import { placesOn } from "../../../hcl/origins.ts";
import { findPins } from "../../../rewrite/pins/find.ts";
import type { PinEntry } from "../../../rewrite/pins/pin.ts";
import { problem } from "../../../support/diagnostic.ts";
import { locationOf } from "../../../support/location.ts";
import type { LintRule } from "../subject.ts";

function identityOf({ keys, home }: PinEntry): string {
  return JSON.stringify([home.table && locationOf(home.table), keys]);
}

export const stalePin: LintRule = ({ project, variants }) => {
  const { idle } = findPins(project.configuration);
  if (idle.length === 0) return [];
  // The guest may exist only with a variable file that this run was not given.
  const usedElsewhere = new Set(
    variants()
      .map(({ configuration }) => findPins(configuration))
      .flatMap(({ pins, foreign }) => [...pins.values(), ...foreign].map(identityOf)),
  );
  return idle
    .filter((entry) => !usedElsewhere.has(identityOf(entry)))
    .map(({ keys, value, home }) =>
      problem(
        "stale-pin",
        undefined,
        `the pin for ${keys.join(" > ")} reaches no guest, and would place the next guest that gets that address`,
        // No edit is offered: removing the pin of a guest that was only renamed would move that guest back.
        "If the guest was renamed, rename the entry. If it is gone, remove the entry.",
        placesOn(value.trail).at(-1) ?? home.table,
      ),
    );
};
