import { renderValue } from "../../../hcl/edit/render.ts";
import { unwrittenArguments } from "../../../providers/pitfalls.ts";
import { problem } from "../../../support/diagnostic.ts";
import { formatPath } from "../../../terraform/attribute-path.ts";
import { type LintRule, placeOf } from "../subject.ts";

export const diskFormat: LintRule = ({ guests }) =>
  guests.flatMap(({ instance, attributes, version }) =>
    unwrittenArguments(instance.resourceType, attributes, version).flatMap(({ disk, argument, usual }) => {
      if (instance.ignores(formatPath([...disk.path, argument]))) return [];
      const message = `the provider reads back the ${argument} of ${disk.slot || "a disk"}, which this block leaves out, so the plan is never empty`;
      const advice = `Write ${argument} = ${renderValue(usual)} in the block, unless the volume has another.`;
      return problem("disk-format", instance.address, message, advice, placeOf(instance, disk.path));
    }),
  );
