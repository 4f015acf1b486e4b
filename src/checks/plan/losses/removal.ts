import type { Configuration } from "../../../hcl/configuration/configuration.ts";
import { repetitionOf } from "../../../hcl/configuration/expansion.ts";
import { evaluate } from "../../../hcl/evaluate/evaluate.ts";
import { blocksOfType } from "../../../hcl/syntax/walk.ts";
import type { Value } from "../../../hcl/values.ts";
import { type Diagnostic, problem } from "../../../support/diagnostic.ts";
import { withoutKeys } from "../../../terraform/address.ts";
import type { ResourceChange } from "../../../terraform/plan.ts";
import { describeCauses } from "../causes.ts";
import { type Evidence, isCreated } from "../evidence.ts";
import { refuseIfDeclaredElsewhere } from "./elsewhere.ts";

/** By block, each `count`, `for_each` and `enabled` on the way to an address, and whether its value is open. */
function repetitionsTo({ modules }: Configuration, address: string): Map<string, { value: Value; isOpen: boolean }> {
  const onTheWay = modules.filter(({ prefix }) => address.startsWith(prefix));
  const found = onTheWay.flatMap((module) => {
    const [name = ""] = /^[^.[]+\.[^.[]+/.exec(address.slice(module.prefix.length)) ?? [];
    const block = module.definition.blocks.get(name);
    const written =
      block && (repetitionOf(block) ?? blocksOfType(block.body, "lifecycle")[0]?.body.attributes.get("enabled"));
    if (!block || !written) return [];
    const isOpen = !!module.expansion(name, block).blocker;
    return [[module.prefix + name, { value: evaluate(written.value, module.scope), isOpen }] as const];
  });
  return new Map(found);
}

function removedByInput(address: string, loss: string, { evaluations, causes }: Evidence): Diagnostic[] {
  const open = [...repetitionsTo(evaluations.symbolic(), address)].flatMap(([block, { isOpen }]) =>
    isOpen ? block : [],
  );
  // If it would be gone with the old inputs too, the text has changed.
  if (open.length === 0 || !evaluations.before().instances.has(address)) return [];
  const found = causes.ofValues((each) =>
    open.flatMap((block) => repetitionsTo(each, address).get(block)?.value ?? []),
  );
  if (found.length === 0) return [];
  const message = `${loss}, because it has left the configuration, and no edit removed it: ${describeCauses(found)}`;
  return [problem("removed-by-input", address, message, "Bring that value back, or write it in the configuration.")];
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
