import { withoutKeys } from "../../terraform/address.ts";
import { anyElementOf, elementsOf } from "../evaluate/access.ts";
import { evaluate } from "../evaluate/evaluate.ts";
import { type Scope, withNames } from "../evaluate/scope.ts";
import { textOf } from "../source.ts";
import type { Block } from "../syntax/ast.ts";
import { map, type Value } from "../values.ts";
import type { Configuration } from "./configuration.ts";
import { addressOf } from "./moved.ts";

/** The name under which a snapshot holds the id that an instance awaits its import by. */
export const IMPORT_ID = "import.id";

function scopesOf({ body }: Block, scope: Scope): Scope[] {
  const forEach = body.attributes.get("for_each");
  if (!forEach) return [scope];
  const elements = elementsOf(evaluate(forEach.value, scope), forEach);
  return (Array.isArray(elements) ? elements : [anyElementOf(elements)]).map((element) =>
    withNames(scope, new Map([["each", map(Object.entries(element))]])),
  );
}

/** The computed ids of the `import` blocks whose instances are not known to be in state, by address. */
export function pendingImportIds({ root, instances, deployment }: Configuration): [string, Value][] {
  return root.definition.settings.flatMap((block) => {
    const [to, id] = ["to", "id"].map((name) => block.body.attributes.get(name)?.value);
    if (block.type !== "import" || !to || !id || id.kind === "literal") return [];
    return scopesOf(block, root.scope).flatMap((scope): [string, Value][] => {
      const address = addressOf(to, scope) ?? `import to ${withoutKeys(textOf(to))}`;
      const instance = instances.get(address);
      const isStored =
        instance && deployment.knownKeys?.(instance.module.prefix + instance.name)?.includes(instance.key);
      return isStored ? [] : [[address, evaluate(id, scope)]];
    });
  });
}
