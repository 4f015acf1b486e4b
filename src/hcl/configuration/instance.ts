import { remember, unique } from "../../support/collections.ts";
import { formatKey, type InstanceKey } from "../../terraform/address.ts";
import { COST, spend, within } from "../budget.ts";
import { evaluate } from "../evaluate/evaluate.ts";
import { lazyObject, type Scope, withNames } from "../evaluate/scope.ts";
import { textOf } from "../source.ts";
import type { Block, Body, Expression } from "../syntax/ast.ts";
import { blocksOfType, pathOf } from "../syntax/walk.ts";
import { list, spendOnSize, string, type Unknown, unknown, type Value } from "../values.ts";
import { generatedType } from "./definition.ts";
import { Module } from "./module.ts";
import { nestedBlocks, type ScopedBody } from "./nested-blocks.ts";

/** These hold references and keywords rather than values, so they are compared as written. */
const UNEVALUATED = new Set([
  "depends_on",
  "provider",
  "providers",
  "ignore_changes",
  "replace_triggered_by",
  "when",
  "on_failure",
]);
/** These change nothing about an instance that exists. */
const INERT = new Set(["count", "for_each", "error_message"]);
export const MODULE_META_ARGUMENTS = new Set(["source", "version", "count", "for_each", "depends_on", "providers"]);

const PRESENT = string("block");

function withSelf(scope: Scope, get: (member: string) => Value): Scope {
  return withNames(scope, new Map([["self", lazyObject("self", get)]]));
}

function evaluateInFull(expression: Expression, scope: Scope): Value {
  return within(scope.budget, () => spendOnSize(evaluate(expression, scope)));
}

function flatten({ body, scope }: ScopedBody, prefix: string, into: Map<string, Value>, read: typeof evaluate): void {
  for (const { name, value } of body.attributes.values()) {
    if (INERT.has(name) || into.has(prefix + name)) continue;
    into.set(prefix + name, UNEVALUATED.has(name) ? string(textOf(value)) : read(value, scope));
  }
  for (const type of unique(body.blocks.map(generatedType))) {
    // Conditions are checked in every plan, unlike provisioners, so there `self` has the planned values.
    const inner =
      type === "lifecycle" ? withSelf(scope, (name) => into.get(name) ?? unknown("deferred", `self.${name}`)) : scope;
    nestedBlocks({ body, scope: inner }, type).forEach((nested, index) => {
      spend(COST.turn, nested.block);
      const path = `${prefix}${type}[${index}]`;
      into.set(path, nested.collection?.kind === "unknown" ? nested.collection : PRESENT);
      flatten(nested, `${path}.`, into, read);
    });
  }
}

/** One instance of a resource, a data source, a provider or a module call. */
export class Instance implements ScopedBody {
  readonly address: string;
  readonly body: Body;
  readonly scope: Scope;
  /** The arguments that other expressions have read so far; `*` once one took the instance whole. */
  readonly read = new Set<string>();
  private readonly values: Map<string, Value>;
  private flattened: Map<string, Value> | undefined;
  private self?: Unknown;
  private called?: { module: Module | undefined };

  /** @param name The block's name in its module, such as `TYPE.NAME` or `module.NAME`. */
  constructor(
    readonly module: Module,
    readonly name: string,
    readonly block: Block,
    readonly key: InstanceKey,
    scope: Scope,
  ) {
    this.address = module.prefix + name + formatKey(key);
    this.body = block.body;
    this.scope = block.body.blocks.length > 0 ? withSelf(scope, (member) => this.computed(member)) : scope;
    this.values = new Map(module.evaluation.assumed?.get(this.address));
  }

  /** Empty for anything but a managed resource. */
  get resourceType(): string {
    return (this.block.type === "resource" && this.block.labels[0]) || "";
  }

  /** A module takes its arguments as they are, often one large map for every instance. A provider gets them written out. */
  private get reader(): typeof evaluate {
    return this.block.type === "module" ? evaluate : evaluateInFull;
  }

  /** Undefined if it is not written. */
  argument(name: string): Value | undefined {
    const attribute = this.body.attributes.get(name);
    return attribute && remember(this.values, name, () => this.reader(attribute.value, this.scope));
  }

  /** Every argument by its path, such as `disk[0].size`, and an entry such as `disk[0]` for each nested block. */
  arguments(): ReadonlyMap<string, Value> {
    if (!this.flattened) {
      const all = new Map([...this.values].filter(([name]) => !INERT.has(name) && !UNEVALUATED.has(name)));
      this.flattened = all;
      try {
        within(this.scope.budget, () => flatten(this, "", all, this.reader));
      } catch (error) {
        // Whoever asks again must not take a part of the arguments for all of them.
        this.flattened = undefined;
        throw error;
      }
    }
    return this.flattened;
  }

  /** Whether `ignore_changes` covers the whole of an argument, given by its path. */
  ignores(argument: string): boolean {
    const steps = `${argument.replace(/\[(\d+)\]/g, ".$1")}.`;
    return blocksOfType(this.body, "lifecycle").some(({ body }) => {
      const listed = body.attributes.get("ignore_changes")?.value;
      if (listed?.kind !== "tuple") return listed?.kind === "name" && listed.name === "all";
      return listed.items.some((item) =>
        steps.startsWith(`${item.kind === "literal" ? item.value : pathOf(item)?.join(".")}.`),
      );
    });
  }

  /** For a module call: the module, unless it is remote and not installed. */
  child(): Module | undefined {
    if (!this.called) {
      const { evaluation } = this.module;
      const definition = this.block.type === "module" ? evaluation.callee(this) : undefined;
      const inputs = {
        get: (name: string) => this.argument(name),
        unsetKeys: (key: string) => [{ kind: "unset-key" as const, container: this.body, key }],
      };
      this.called = { module: definition && new Module(evaluation, definition, inputs, this) };
    }
    return this.called.module;
  }

  /** What a reference to this instance gives. */
  reference(): Unknown {
    this.self ??= this.block.type === "module" ? this.outputs() : this.attributes(this, "");
    return this.self;
  }

  private outputs(): Unknown {
    const child = this.child();
    if (!child) return lazyObject(this.address, (name) => this.computed(name));
    const names = [...child.definition.blocks.keys()].filter((name) => name.startsWith("output."));
    return lazyObject(
      this.address,
      (name) => child.named(`output.${name}`),
      () => names.map((name) => child.named(name)),
    );
  }

  private attributes(part: ScopedBody, path: string): Unknown {
    const get = (member: string): Value => {
      const name = member === "output" && this.block.labels[0] === "terraform_data" ? "input" : member;
      this.read.add(path + name);
      const written = part.body.attributes.get(name);
      const assumed = this.module.evaluation.assumed?.get(this.address)?.get(path + name);
      const value = assumed ?? (part === this ? this.argument(name) : written && evaluate(written.value, part.scope));
      if (value && value.kind !== "null") return value;
      const nested = nestedBlocks(part, name);
      if (nested.length === 0) return this.computed(path + name);
      return list(
        nested.map((each, index) => this.attributes(each, `${path}${name}[${index}].`)),
        "list",
      );
    };
    const all = (): Value[] => {
      this.read.add("*");
      return [...this.arguments()].flatMap(([name, value]) => (name.startsWith(path) ? [value] : []));
    };
    return lazyObject(path ? `${this.address}.${path.slice(0, -1)}` : this.address, get, all);
  }

  /** It needs no inputs: whatever it depends on is an argument of this instance, and is compared there. */
  private computed(path: string): Value {
    const stored = this.module.evaluation.stored?.(this.address, path);
    if (stored) return stored;
    const label = `${this.address}.${path}`;
    return { ...unknown("deferred", `${label} is known only to a plan`, [], this.block), label };
  }
}
