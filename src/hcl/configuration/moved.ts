import { covers, formatKey } from "../../terraform/address.ts";
import { evaluate } from "../evaluate/evaluate.ts";
import type { Scope } from "../evaluate/scope.ts";
import type { Expression } from "../syntax/ast.ts";
import { toPlain } from "../values.ts";
import type { Configuration } from "./configuration.ts";
import type { Instance } from "./instance.ts";

/** @param scope Where to evaluate a key that is not a constant. */
export function addressOf(expression: Expression | undefined, scope?: Scope): string | undefined {
  if (expression?.kind === "name") return expression.name;
  if (expression?.kind !== "traversal") return undefined;
  const { key, target } = expression;
  const step = key.kind === "literal" ? key.value : scope && toPlain(evaluate(key, scope));
  const start = addressOf(target, scope);
  if (!start || (typeof step !== "string" && typeof step !== "number")) return undefined;
  const isIndex = key.kind !== "literal" || typeof step === "number" || key.file.text[key.start] === '"';
  return start + (isIndex ? formatKey(step) : `.${step}`);
}

/** Gives the address that one in state has after the `moved` blocks that have not been applied yet. */
export function movesFollower({ modules, instances }: Configuration): (address: string) => string {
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
    return address;
  };
}

/** Finds the instance that an address in state belongs to. */
export function instanceFinder(configuration: Configuration): (address: string) => Instance | undefined {
  const [{ instances }, afterMoves] = [configuration, movesFollower(configuration)];
  return (stored) => {
    const address = afterMoves(stored);
    // Adding or removing `count` moves the first instance without a block.
    return instances.get(address) ?? instances.get(address.endsWith("[0]") ? address.slice(0, -3) : `${address}[0]`);
  };
}
