import { missingSourceNode } from "../../../providers/pitfalls.ts";
import { placeOf, type Rule } from "../subject.ts";

export const cloneSourceNode: Rule = {
  id: "clone-source-node",
  check: ({ guests }) =>
    guests.flatMap(({ instance, typeName, attributes }) => {
      const argument = missingSourceNode(typeName, attributes);
      if (!argument) return [];
      const caution = instance.ignores(`clone[0].${argument}`)
        ? ""
        : " If the guest exists, also add clone to ignore_changes, or that edit replaces it.";
      return {
        address: instance.address,
        at: placeOf(instance, ["clone"]),
        message: "the template is looked for on the guest's own node, so a rebuild fails once the guest has moved",
        nextStep: `Set ${argument} in clone to the template's node.${caution}`,
      };
    }),
};
