import type { Configuration } from "../../../hcl/configuration/configuration.ts";
import { repetitionOf } from "../../../hcl/configuration/expansion.ts";
import { evaluate } from "../../../hcl/evaluate/evaluate.ts";
import type { Value } from "../../../hcl/values.ts";
import { type Diagnostic, problem } from "../../../support/diagnostic.ts";
import { withoutKeys } from "../../../terraform/address.ts";
import type { ResourceChange } from "../../../terraform/plan.ts";
import { describeCauses } from "../causes.ts";
import { type Evidence, isCreated } from "../evidence.ts";
import { refuseIfDeclaredElsewhere } from "./elsewhere.ts";

/** The `count` and `for_each` on the way to an address whose keys the text alone does not settle. */
function openRepetitions(
  { modules }: Configuration,
  address: string,
  isOpen: (block: string) => boolean,
): Map<string, Value> {
  const found = modules.flatMap((module) =>
    [...module.definition.blocks].flatMap(([name, block]): [string, Value][] => {
      const [repetition, start] = [repetitionOf(block), module.prefix + name];
      const isOnTheWay = address.startsWith(`${start}[`) && isOpen(start);
      return repetition && isOnTheWay ? [[start, evaluate(repetition.value, module.scope)]] : [];
    }),
  );
  return new Map(found);
}

function removedByInput(address: string, loss: string, { evaluations, causes }: Evidence): Diagnostic[] {
  const isOpenIn = ({ instances }: Configuration, block: string): boolean =>
    [...instances.keys()].some((each) => each.startsWith(`${block}["*"]`));
  const blocks = openRepetitions(evaluations.symbolic(), address, (block) => isOpenIn(evaluations.symbolic(), block));
  if (blocks.size === 0) return [];
  const before = evaluations.before();
  // With the old inputs it would be gone too, so the text has changed.
  if (!before.instances.has(address) && ![...blocks.keys()].some((block) => isOpenIn(before, block))) return [];
  const found = causes.ofValues((each) => [...openRepetitions(each, address, (block) => blocks.has(block)).values()]);
  if (!found?.length) return [];
  const message = `${loss}, because its key is gone, and no edit removed it: ${describeCauses(found)}`;
  return [
    problem("removed-by-input", address, message, "Bring that key back, or write the keys in the configuration."),
  ];
}

/**
 * For a guest or a volume that leaves the configuration.
 * @param loss Such as "VM 101 would be destroyed".
 */
export function judgeRemoval(
  { address, reason, isDeposed }: ResourceChange,
  loss: string,
  evidence: Evidence,
): Diagnostic[] {
  if (evidence.mode === "destroy" || isDeposed) return [];
  if (reason === "delete_because_no_move_target") {
    const message = `${loss}, because a moved block gives it this address, which the configuration lacks`;
    return [problem("address-changed", address, message, "Correct the `to` of that moved block.")];
  }
  const isSibling = ({ change }: { change: ResourceChange }): boolean =>
    isCreated({ change }) && withoutKeys(change.address) === withoutKeys(address);
  if (reason === "delete_because_wrong_repetition" && [...evidence.resources.values()].some(isSibling)) {
    const message = `${loss}, because its block has another kind of key now, and creates new instances`;
    return [
      problem(
        "address-changed",
        address,
        message,
        "Write a moved block from this address to the instance that it has become.",
      ),
    ];
  }
  const byInput = removedByInput(address, loss, evidence);
  return byInput.length > 0
    ? byInput
    : refuseIfDeclaredElsewhere(address, loss, ({ instances }) => instances.has(address), evidence);
}
