import { missingSourceNode } from "../../../providers/pitfalls.ts";
import { problem } from "../../../support/diagnostic.ts";
import { parsePath } from "../../../terraform/attribute-path.ts";
import { type LintRule, placeOf } from "../subject.ts";

export const cloneSourceNode: LintRule = ({ guests }) =>
  guests.flatMap(({ instance, type, version, attributes }) => {
    const argument = missingSourceNode(instance.resourceType, attributes);
    if (!argument) return [];
    const path = type.clone?.(version).node ?? argument;
    const [block = argument] = parsePath(path);
    const caution = instance.ignores(path)
      ? ""
      : ` If the guest exists, also add ${block} to ignore_changes, or that edit replaces it.`;
    return problem(
      "clone-source-node",
      instance.address,
      "the template is looked for on the guest's own node, so a rebuild fails once the guest has moved",
      `Set ${argument} in ${block} to the template's node.${caution}`,
      placeOf(instance, [block]),
    );
  });
