import { covers, formatKey } from "../../terraform/address.ts";
import type { Expression } from "../syntax/ast.ts";
import type { Configuration } from "./configuration.ts";
import type { Instance } from "./instance.ts";

function addressOf(expression: Expression | undefined): string | undefined {
  if (expression?.kind === "name") return expression.name;
  if (expression?.kind !== "traversal" || expression.key.kind !== "literal") return undefined;
  const { key, target } = expression;
  const isIndex = typeof key.value === "number" || key.file.text[key.start] === '"';
  return addressOf(target) + (isIndex ? formatKey(key.value as string | number) : `.${key.value}`);
}

/** Finds the instance that an address in state belongs to, following `moved` blocks that have not been applied yet. */
export function instanceFinder({ modules, instances }: Configuration): (address: string) => Instance | undefined {
  const moves = modules.flatMap(({ prefix, definition }) =>
    definition.settings.flatMap(({ type, body }) => {
      const [from, to] = ["from", "to"].map((name) => addressOf(body.attributes.get(name)?.value));
      return type === "moved" && from && to ? [{ from: prefix + from, to: prefix + to }] : [];
    }),
  );
  return (stored) => {
    let address = stored;
    for (let steps = 0; !instances.has(address) && steps < moves.length; steps++) {
      const move = moves.find(({ from }) => covers(from, address));
      if (!move) break;
      address = move.to + address.slice(move.from.length);
    }
    // Adding or removing `count` moves the first instance without a block.
    return instances.get(address) ?? instances.get(address.endsWith("[0]") ? address.slice(0, -3) : `${address}[0]`);
  };
}
