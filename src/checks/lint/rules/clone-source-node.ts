import { missingSourceNode } from "../../../providers/pitfalls.ts";
import { problem } from "../../../support/diagnostic.ts";
import { placeOf, type Rule } from "../subject.ts";

export const cloneSourceNode: Rule = ({ guests }) =>
  guests.flatMap(({ instance, typeName, attributes }) => {
    const argument = missingSourceNode(typeName, attributes);
    if (!argument) return [];
    const caution = instance.ignores(`clone[0].${argument}`)
      ? ""
      : " If the guest exists, also add clone to ignore_changes, or that edit replaces it.";
    return problem(
      "clone-source-node",
      instance.address,
      "the template is looked for on the guest's own node, so a rebuild fails once the guest has moved",
      `Set ${argument} in clone to the template's node.${caution}`,
      placeOf(instance, ["clone"]),
    );
  });
