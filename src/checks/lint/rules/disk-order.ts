import { type DiskOrderFault, diskOrderFault } from "../../../providers/pitfalls.ts";
import { type Fault, placeOf, type Rule } from "../subject.ts";

function explain(fault: DiskOrderFault): Pick<Fault, "message" | "nextStep"> {
  if (fault.kind === "unsorted") {
    return {
      message:
        "this version of the provider reads disks back sorted and compares them by position, so the plan is never empty",
      nextStep: `Put the disk blocks in this order: ${fault.order.join(", ")}.`,
    };
  }
  return {
    message: `this version of the provider numbers disks by position, so this one is ${fault.disk.slot} and not ${fault.written}`,
    nextStep:
      "Number the slots from 0 in the order of the blocks. Reordering the blocks would swap an existing guest's disks.",
  };
}

export const diskOrder: Rule = {
  id: "disk-order",
  check: ({ guests }) =>
    guests.flatMap(({ instance, typeName, attributes, version }) => {
      const fault = diskOrderFault(typeName, attributes, version);
      if (!fault || instance.ignores(String(fault.disk.path[0]))) return [];
      return { address: instance.address, at: placeOf(instance, fault.disk.path), ...explain(fault) };
    }),
};
