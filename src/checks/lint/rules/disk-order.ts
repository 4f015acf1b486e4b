import { replace } from "../../../hcl/edit/structure.ts";
import { type SpanEdit, textOf } from "../../../hcl/source.ts";
import { blocksOfType } from "../../../hcl/syntax/walk.ts";
import { disksIn } from "../../../providers/disks.ts";
import { diskOrderFault } from "../../../providers/pitfalls.ts";
import { unique } from "../../../support/collections.ts";
import { cure, editing } from "../../../support/cure.ts";
import { problem } from "../../../support/diagnostic.ts";
import { type ConfiguredGuest, type LintRule, placeOf } from "../subject.ts";

/** There is no edit unless each disk is a block that is written out. */
function reordering({ instance, attributes }: ConfiguredGuest, type: string, order: readonly string[]): SpanEdit[] {
  const blocks = blocksOfType(instance.body, type);
  const slots = (disksIn(instance.resourceType, attributes) ?? [])
    .filter(({ path }) => path[0] === type)
    .map(({ slot }) => slot);
  const sorted = unique(order).flatMap((slot) => blocks[slots.indexOf(slot)] ?? []);
  if (blocks.length !== slots.length || sorted.length !== slots.length) return [];
  return blocks.map((block, index) => replace(block, textOf(sorted[index] ?? block)));
}

export const diskOrder: LintRule = ({ guests }) =>
  guests.flatMap((guest) => {
    const { instance, attributes, version } = guest;
    const fault = diskOrderFault(instance.resourceType, attributes, version);
    const type = String(fault?.disk.path[0]);
    if (!fault || instance.ignores(type)) return [];
    const [message, advice] =
      fault.kind === "unsorted"
        ? [
            "this version of the provider reads disks back sorted and compares them by position, so the plan is never empty",
            cure`Put the disk blocks in this order: ${fault.order.join(", ")}.${editing(reordering(guest, type, fault.order))}`,
          ]
        : [
            `this version of the provider numbers disks by position, so this one is ${fault.disk.slot} and not ${fault.written}`,
            "Number the slots from 0 in the order of the blocks. Reordering the blocks would swap an existing guest's disks.",
          ];
    return problem("disk-order", instance.address, message, advice, placeOf(instance, fault.disk.path));
  });
