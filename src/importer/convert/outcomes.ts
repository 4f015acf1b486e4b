// What an expression may give, followed through variables, locals and module calls without evaluating anything.
// It only chooses how guarded a converted expression is: one that may be null needs more than one that may not.
import type { Body, Expression } from "../../hcl/syntax/ast.ts";
import { constantOf } from "../../hcl/syntax/walk.ts";
import { type Constant, HOLE, type Outcomes } from "../../providers/conversion/terms.ts";
import type { ModuleText } from "./modules.ts";

/** Stands for every element of a collection. */
const ANY = "*";
const DEEPEST = 40;
const MOST_STEPS = 20_000;
const PASSING_ON =
  /^(try|merge|concat|toset|tolist|tomap|compact|distinct|sort|reverse|sensitive|nonsensitive|coalescelist)$/;
const GIVING_TEXT = /^(format|join|file|templatefile|trimspace|chomp|lower|upper|replace|tostring|cidrhost|trim\w+)$/;

export interface Place {
  readonly module: ModuleText;
  /** The collection over which each name runs: `each`, the iterator of a `dynamic` block, or the value of a `for`. */
  readonly loops: ReadonlyMap<
    string,
    { readonly collection: Expression; readonly isIterator: boolean; readonly place: Place }
  >;
}

export function inLoop(place: Place, name: string, collection: Expression | undefined, isIterator = true): Place {
  return collection ? { ...place, loops: new Map([...place.loops, [name, { collection, isIterator, place }]]) } : place;
}

export function placeOf(module: ModuleText, body?: Body): Place {
  return inLoop({ module, loops: new Map() }, "each", body?.attributes.get("for_each")?.value);
}

type Keys = readonly string[];

class Search {
  readonly values = new Set<Constant>();
  readonly types = new Set<Outcomes["types"] extends ReadonlySet<infer Type> ? Type : never>();
  private steps = 0;
  private depth = 0;

  constructor(private readonly variableFiles: readonly Body[]) {}

  /** @param keys What is then taken from the expression's value. */
  follow(expression: Expression | undefined, keys: Keys, place: Place): undefined {
    if (!expression) return;
    if (++this.steps > MOST_STEPS || this.depth > DEEPEST) return void this.types.add("unknown");
    this.depth++;
    this.visit(expression, keys, place);
    this.depth--;
  }

  private visit(expression: Expression, keys: Keys, place: Place): undefined {
    const [key, ...rest] = keys;
    const all = (items: readonly (Expression | undefined)[], taken = keys, where = place): undefined => {
      for (const item of items) this.follow(item, taken, where);
    };
    switch (expression.kind) {
      case "literal":
        return void (key === undefined && this.values.add(expression.value));
      case "template": {
        const [only, more] = expression.parts;
        if (typeof only === "object" && more === undefined) return all([only]);
        return void this.values.add(expression.parts.map((part) => (typeof part === "string" ? part : HOLE)).join(""));
      }
      case "parentheses":
        return all([expression.inner]);
      case "conditional":
        return all([expression.whenTrue, expression.whenFalse]);
      case "traversal":
        return all(
          [expression.target],
          [typeof constantOf(expression.key) === "string" ? String(constantOf(expression.key)) : ANY, ...keys],
        );
      case "tuple":
        return key === undefined ? void this.types.add("list") : all(expression.items, rest);
      case "object": {
        if (key === undefined) return void this.types.add("map");
        const entries = expression.entries.filter((entry) => key === ANY || (constantOf(entry.key) ?? key) === key);
        return all(
          entries.map(({ value }) => value),
          rest,
        );
      }
      case "for":
        if (key === undefined) return void this.types.add(expression.result === "tuple" ? "list" : "map");
        return all([expression.value], rest, inLoop(place, expression.valueName, expression.collection, false));
      case "call":
        return this.call(expression.name, expression.args, keys, place);
      case "name":
        return this.name(expression.name, keys, place);
      case "unary":
      case "binary": {
        const negated = expression.kind === "unary" && expression.operator === "-" && constantOf(expression.operand);
        if (negated) return void this.values.add(-negated);
        return void this.types.add(/^[-+*/%]$/.test(expression.operator) ? "number" : "bool");
      }
      default:
        this.types.add("unknown");
    }
  }

  private call(name: string, args: readonly Expression[], keys: Keys, place: Place): undefined {
    const [first, second, third] = args;
    if (PASSING_ON.test(name)) for (const arg of args) this.follow(arg, keys, place);
    else if (name === "coalesce") {
      const before = new Set(this.values);
      for (const arg of args) this.follow(arg, keys, place);
      if (keys.length === 0) for (const blank of [null, ""]) if (!before.has(blank)) this.values.delete(blank);
    } else if (name === "lookup" || name === "element") {
      this.follow(first, [name === "lookup" ? String(constantOf(second) ?? ANY) : ANY, ...keys], place);
      this.follow(third, keys, place);
    } else if (name === "flatten" && keys.length > 0) {
      for (const taken of [keys, [ANY, ...keys]]) this.follow(first, taken, place);
    } else this.types.add(GIVING_TEXT.test(name) ? "string" : name === "tonumber" ? "number" : "unknown");
  }

  private name(name: string, [member = "", ...keys]: Keys, place: Place): undefined {
    const { module } = place;
    const loop = place.loops.get(name);
    if (loop && !loop.isIterator) this.follow(loop.collection, [ANY, ...(member ? [member] : []), ...keys], loop.place);
    else if (loop && member === "value") this.follow(loop.collection, [ANY, ...keys], loop.place);
    else if (name === "count") this.types.add("number");
    else if (name === "local") this.follow(module.definition.locals.get(member)?.value, keys, placeOf(module));
    else if (name === "var") this.variable(member, keys, module);
    else this.types.add("unknown");
  }

  private variable(name: string, keys: Keys, module: ModuleText): undefined {
    const declared = module.definition.blocks.get(`var.${name}`)?.body.attributes;
    this.follow(declared?.get("default")?.value, keys, placeOf(module));
    const isTyped = this.constraint(declared?.get("type")?.value, keys, placeOf(module));
    const hadUnknown = this.types.has("unknown");
    for (const { module: caller, call } of module.callers)
      this.follow(call.body.attributes.get(name)?.value, keys, placeOf(caller, call.body));
    if (isTyped && !hadUnknown && this.values.size === 0) this.types.delete("unknown");
    if (module.callers.length > 0) return;
    for (const file of this.variableFiles) this.follow(file.attributes.get(name)?.value, keys, placeOf(module));
    if (!isTyped && !declared?.has("default")) this.types.add("unknown");
  }

  /** Whether the type constraint says what is at these keys. */
  private constraint(type: Expression | undefined, keys: Keys, place: Place): boolean {
    if (type?.kind === "name" && /^(string|number|bool)$/.test(type.name))
      return !!this.types.add(type.name as "string");
    if (type?.kind !== "call") return false;
    const [[inner, fallback], [key, ...rest]] = [type.args, keys];
    if (type.name === "optional") {
      if (fallback) this.follow(fallback, keys, place);
      else if (key === undefined) this.values.add(null);
      return this.constraint(inner, keys, place);
    }
    if (key === undefined) return !!this.types.add(/^(list|tuple)$/.test(type.name) ? "list" : "map");
    if (inner?.kind !== "object") return this.constraint(inner, rest, place);
    const members = inner.entries.filter((entry) => key === ANY || constantOf(entry.key) === key);
    return members.map(({ value }) => this.constraint(value, rest, place)).some(Boolean);
  }
}

/** @param variableFiles Those that may give the root module's variables their values. */
export function outcomesOf(expression: Expression, place: Place, variableFiles: readonly Body[]): Outcomes {
  const search = new Search(variableFiles);
  search.follow(expression, [], place);
  return { values: [...search.values], types: search.types };
}
