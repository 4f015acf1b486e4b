// Rewrites each reference to a converted resource, also through loops, splats and locals.
import { inOrder, type Splice, splice } from "../../hcl/edit/splice.ts";
import { indentationAt } from "../../hcl/edit/structure.ts";
import { type Span, textOf } from "../../hcl/source.ts";
import type { Block, Call, Expression, For, Splat, Traversal } from "../../hcl/syntax/ast.ts";
import { constantOf, operandsOf, pathOf } from "../../hcl/syntax/walk.ts";
import type { Reading } from "../../providers/conversion/schema.ts";
import { remember } from "../../support/collections.ts";
import type { ModuleText } from "./modules.ts";

/** An expression's value is an instance of this block, inside `depth` lists or maps. */
export interface Held {
  readonly block: Block;
  readonly depth: number;
}

export interface Rewritten {
  readonly edits: readonly Splice[];
  readonly held?: Held | undefined;
  /** The value is a resource's list of nested blocks, or with `item` one of them. */
  readonly nested?: NonNullable<Reading["blocks"]> & { readonly item?: string };
}

/** The names that stand for converted resources. `each.value` is one name here. */
export type Names = ReadonlyMap<string, Held | undefined>;

export interface ReferenceRules {
  newTypeOf(type: string): string | undefined;
  /** Reports an attribute that it cannot read, and then gives nothing. */
  read(block: Block, attribute: string, resource: string, at: Span): Reading | undefined;
  refuseAttribute(attribute: string, at: Span): void;
  refuseWhole(block: Block, at: Span): void;
  refuseBlocks(at: Span): void;
}

/** How many levels each function takes off a collection of resources. */
const UNWRAPS: Readonly<Record<string, number>> = {
  values: 0,
  merge: 0,
  concat: 0,
  tolist: 0,
  tomap: 0,
  try: 0,
  slice: 0,
  reverse: 0,
  element: 1,
  one: 1,
  lookup: 1,
};
const COUNTING = new Set(["length", "keys", "can"]);

export function textWith(span: Span, edits: readonly Splice[]): string {
  const moved = edits.map((edit) => ({ ...edit, start: edit.start - span.start, end: edit.end - span.start }));
  return edits.length === 0 ? textOf(span) : splice(textOf(span), inOrder(moved));
}

function replacing(span: Span, text: string): Splice[] {
  return [
    { start: span.start, end: span.end, text: text.replaceAll("\n", `\n${indentationAt(span.file, span.start)}`) },
  ];
}

/** Whether each use of `name` reads one of these attributes. */
function readsOnly(expression: Expression, name: string, attributes: object): boolean {
  if (expression.kind === "name") return expression.name !== name;
  if (expression.kind === "traversal" && expression.target.kind === "name" && expression.target.name === name)
    return Object.hasOwn(attributes, String(constantOf(expression.key)));
  return operandsOf(expression).every((operand) => readsOnly(operand, name, attributes));
}

export class References {
  private readonly locals = new Map<string, Rewritten>();

  constructor(
    private readonly module: ModuleText,
    private readonly rules: ReferenceRules,
  ) {}

  /** For a place that takes a value. A whole resource has other attributes now, so it cannot pass there. */
  value(expression: Expression, names: Names): readonly Splice[] {
    const { edits, held, nested } = this.rewrite(expression, names);
    if (held) this.rules.refuseWhole(held.block, expression);
    if (nested) this.rules.refuseBlocks(expression);
    return edits;
  }

  local(name: string): Rewritten {
    return remember(this.locals, name, () => {
      // A local that refers to itself is Terraform's to report.
      this.locals.set(name, { edits: [] });
      const value = this.module.definition.locals.get(name)?.value;
      return value ? this.rewrite(value, new Map()) : { edits: [] };
    });
  }

  /** The names inside a block with `for_each`, or inside a `dynamic` one. */
  iterating(iterator: string, { held }: Rewritten, names: Names): Names {
    return new Map([...names, [`${iterator}.value`, held && { ...held, depth: held.depth - 1 }]]);
  }

  rewrite(expression: Expression, names: Names): Rewritten {
    switch (expression.kind) {
      case "name":
        return { edits: [], held: names.get(expression.name) };
      case "traversal":
        return this.named(expression, names) ?? this.step(expression, names);
      case "splat":
        return this.splat(expression, names);
      case "for":
        return this.loop(expression, names);
      case "call":
        return this.call(expression, names);
      case "parentheses":
        return this.rewrite(expression.inner, names);
      case "tuple":
        return this.either(expression.items, names, 1);
      case "conditional": {
        const { edits, held } = this.either([expression.whenTrue, expression.whenFalse], names, 0);
        return { edits: [...this.value(expression.condition, names), ...edits], held };
      }
      case "template": {
        const [only, more] = expression.parts;
        if (typeof only === "object" && more === undefined) return this.rewrite(only, names);
      }
    }
    return { edits: operandsOf(expression).flatMap((operand) => this.value(operand, names)) };
  }

  private named(expression: Traversal, names: Names): Rewritten | undefined {
    const { target } = expression;
    if (target.kind !== "name" || names.has(target.name)) return undefined;
    const name = pathOf(expression)?.join(".") ?? "";
    if (names.has(name)) return { edits: [], held: names.get(name) };
    if (target.name === "local") return { edits: [], held: this.local(String(constantOf(expression.key))).held };
    const [type, block] = [this.rules.newTypeOf(target.name), this.module.definition.blocks.get(name)];
    if (!type) return undefined;
    const depth = block?.body.attributes.has("count") || block?.body.attributes.has("for_each") ? 1 : 0;
    return { edits: replacing(target, type), held: block && { block, depth } };
  }

  private step(expression: Traversal, names: Names): Rewritten {
    const { target, key } = expression;
    const inner = this.rewrite(target, names);
    const own = this.value(key, names);
    const { held, nested } = inner;
    const edits = [...inner.edits, ...own];
    if (nested && !nested.item)
      return {
        edits,
        nested: { ...nested, item: `${nested.list}[${key.kind === "literal" ? key.value : textWith(key, own)}]` },
      };
    const attribute = String(constantOf(key) ?? textOf(key));
    if (nested?.item) {
      const text = nested.attributes[attribute]?.(nested.item);
      if (!text) this.rules.refuseAttribute(attribute, expression);
      return { edits: text ? replacing(expression, text) : edits };
    }
    if (!held || held.depth > 0) return { edits, held: held && { ...held, depth: held.depth - 1 } };
    const reading = this.rules.read(held.block, attribute, textWith(target, inner.edits), expression);
    return reading ? { edits: replacing(expression, reading.text), nested: reading.blocks } : { edits };
  }

  private splat(expression: Splat, names: Names): Rewritten {
    const { target, keys } = expression;
    const { edits, held, nested } = this.rewrite(target, names);
    const [first, ...rest] = keys;
    const list = textWith(target, edits);
    if (nested && first && rest.length === 0) {
      const text = nested.attributes[String(constantOf(first))]?.("item");
      if (text) return { edits: replacing(expression, `[for item in ${nested.list} : ${text}]`) };
    }
    if (nested) this.rules.refuseBlocks(expression);
    if (!held || !first)
      return {
        edits: [...edits, ...keys.flatMap((key) => this.value(key, names))],
        held: held && { ...held, depth: Math.max(held.depth, 1) },
      };
    const reading = this.rules.read(held.block, String(constantOf(first)), "guest", expression);
    if (!reading) return { edits };
    const [index, member] = rest.map(constantOf);
    const direct =
      rest.length === 2 && reading.blocks?.attributes[String(member)]?.(`${reading.blocks.list}[${index}]`);
    if (reading.blocks && !direct) this.rules.refuseBlocks(expression);
    const tail = rest.map((key) =>
      typeof constantOf(key) === "string" ? `.${constantOf(key)}` : `[${constantOf(key) ?? textOf(key)}]`,
    );
    const each = direct || reading.text + tail.join("");
    const [, path] = /^guest((\.\w+|\[\d+\])+)$/.exec(each) ?? [];
    return {
      edits: replacing(
        expression,
        path ? `${list}[*]${path}` : `[for guest in ${list}${held.depth > 0 ? "" : "[*]"} : ${each}]`,
      ),
    };
  }

  private loop(expression: For, outer: Names): Rewritten {
    const { collection, keyName, valueName, key, value, condition, result } = expression;
    const { edits, held, nested } = this.rewrite(collection, outer);
    if (held?.depth === 0) this.rules.refuseWhole(held.block, collection);
    const readsKnown = (part: Expression | undefined): boolean =>
      !part || readsOnly(part, valueName, nested?.attributes ?? {});
    if (nested && (nested.item || ![key, value, condition].every(readsKnown))) this.rules.refuseBlocks(collection);
    const names = new Map([
      ...outer,
      [keyName ?? "", undefined],
      [valueName, held && { ...held, depth: held.depth - 1 }],
    ]);
    const item = this.rewrite(value, names);
    if (item.nested) this.rules.refuseBlocks(value);
    const others = [key, condition].flatMap((part) => (part ? this.value(part, names) : []));
    const depth = (item.held?.depth ?? 0) + (result === "groups" ? 2 : 1);
    return { edits: [...edits, ...item.edits, ...others], held: item.held && { ...item.held, depth } };
  }

  private call({ name, args }: Call, names: Names): Rewritten {
    if (COUNTING.has(name)) return { edits: args.flatMap((arg) => this.rewrite(arg, names).edits) };
    if (name !== "flatten" && !Object.hasOwn(UNWRAPS, name))
      return { edits: args.flatMap((arg) => this.value(arg, names)) };
    const { edits, held } = this.either(args, names, -(UNWRAPS[name] ?? 0));
    if (held && held.depth < 0) this.rules.refuseWhole(held.block, args[0] as Expression);
    return { edits, held: held && name === "flatten" ? { ...held, depth: 1 } : held };
  }

  /** Expressions of which any may be the value, or with `levels` an element of it. */
  private either(expressions: readonly Expression[], names: Names, levels: number): Rewritten {
    const all = expressions.map((each) => ({ each, ...this.rewrite(each, names) }));
    const held = all.find((one) => one.held)?.held;
    for (const one of all) {
      if (one.nested) this.rules.refuseBlocks(one.each);
      if (one.held && (one.held.depth !== held?.depth || one.held.block.labels[0] !== held.block.labels[0]))
        this.rules.refuseWhole(one.held.block, one.each);
    }
    // Of several blocks, only what all of them have can be read, and not what one of them says.
    const isMixed = all.some((one) => one.held && one.held.block !== held?.block);
    const block =
      held &&
      (isMixed ? { ...held.block, body: { ...held.block.body, attributes: new Map(), blocks: [] } } : held.block);
    return { edits: all.flatMap(({ edits }) => edits), held: held && block && { block, depth: held.depth + levels } };
  }
}
