import { relative } from "node:path";
import { remember } from "../../support/collections.ts";
import { LimitError } from "../../support/errors.ts";
import type { InstanceKey } from "../../terraform/address.ts";
import { type Budget, within } from "../budget.ts";
import { convert } from "../convert.ts";
import { evaluate } from "../evaluate/evaluate.ts";
import { emptyScope, lazyObject, type Scope } from "../evaluate/scope.ts";
import { asFallback, waysToSet } from "../origins.ts";
import { derivedFrom, sensitive } from "../sensitivity.ts";
import type { Files, Span } from "../source.ts";
import type { Block } from "../syntax/ast.ts";
import { constantOf } from "../syntax/walk.ts";
import type { Type } from "../types.ts";
import { failure, string, unknown, type Value } from "../values.ts";
import type { ModuleDefinition } from "./definition.ts";
import { type Expansion, expand } from "./expansion.ts";
import type { Instance } from "./instance.ts";
import type { Inputs } from "./root-inputs.ts";
import { typeConstraint } from "./type-constraint.ts";

/** What all modules of one evaluation share. */
export interface Evaluation {
  readonly files: Files;
  /** The root module's directory. */
  readonly directory: string;
  readonly workspace: string;
  readonly budget: Budget;
  readonly intercept?: Scope["intercept"];
  /** The keys that a block has in state, for when its `count` or `for_each` is unknown. */
  readonly knownKeys?: ((blockAddress: string) => readonly InstanceKey[] | undefined) | undefined;
  /** What state holds at a path of an instance, to stand for what only a plan would know. */
  readonly stored?: ((address: string, path: string) => Value | undefined) | undefined;
  /** Values to assume for arguments, by instance address and then name. */
  readonly assumed?: ReadonlyMap<string, ReadonlyMap<string, Value>> | undefined;
  /** The module that a call instantiates; undefined if it is remote and not installed. */
  callee(call: Instance): ModuleDefinition | undefined;
  /** How many references are being followed at this moment. */
  depth: number;
}

const LONGEST_CHAIN = 150;
const types = new WeakMap<Block, Type>();

function markedAs({ body }: Block, value: Value): Value {
  return constantOf(body.attributes.get("sensitive")?.value) === true ? sensitive(value) : value;
}

/** One instance of a module. Everything in it is evaluated on first use. */
export class Module {
  /** Empty for the root module, else such as `module.app["a"].`. */
  readonly prefix: string;
  readonly scope: Scope;
  private readonly values = new Map<string, Value>();
  private readonly expansions = new Map<string, Expansion>();

  constructor(
    readonly evaluation: Evaluation,
    readonly definition: ModuleDefinition,
    private readonly inputs: Inputs,
    readonly call?: Instance,
  ) {
    this.prefix = call ? `${call.address}.` : "";
    const { files, directory, intercept, budget } = evaluation;
    this.scope = { files, directory, intercept, budget, resolve: (at) => this.namespace(at.name, at) };
  }

  /** The instances of a resource, data source, provider or module call, by its name in `definition.blocks`. */
  expansion(name: string, block: Block): Expansion {
    return remember(this.expansions, name, () => within(this.evaluation.budget, () => expand(this, name, block)));
  }

  /** The value of `var.x`, `local.x`, `output.x`, `module.x`, `TYPE.NAME` or `data.TYPE.NAME`. */
  named(name: string, at?: Span): Value {
    const known = this.values.get(name);
    if (known) return known;
    if (this.evaluation.depth >= LONGEST_CHAIN) {
      const problem = `more than ${LONGEST_CHAIN} references follow one another`;
      throw new LimitError(problem, "Shorten the chain, or look for a module that calls itself.", at);
    }
    this.values.set(name, failure(`${this.prefix}${name} refers to itself`, at));
    this.evaluation.depth++;
    try {
      const value = within(this.evaluation.budget, () => this.compute(name, at));
      this.values.set(name, value);
      return value;
    } catch (error) {
      // Whoever asks again must meet the error too, and not the mark of a cycle.
      this.values.delete(name);
      throw error;
    } finally {
      this.evaluation.depth--;
    }
  }

  /**
   * Whether its instances are surely all there are: every file was read, every `count` and `for_each` is known, and no
   * block has lost all that it has in state, as happens when a variable file is forgotten.
   */
  isFullyKnown(): boolean {
    const isUncertain = ([name, { blocker, instances }]: [string, Expansion]): boolean =>
      !!blocker || (instances.length === 0 && !!this.evaluation.knownKeys?.(this.prefix + name));
    return this.definition.unreadable.length === 0 && ![...this.expansions].some(isUncertain);
  }

  private namespace(name: string, at: Span): Value {
    const { directory, workspace } = this.evaluation;
    return lazyObject(name, (member) => {
      if (name === "terraform" || name === "tofu") {
        return member === "workspace" || member === "env"
          ? string(workspace)
          : unknown("deferred", `${name}.${member} is known only to a plan`);
      }
      if (name === "path") {
        return string(
          member === "cwd" ? directory : (member === "module" && relative(directory, this.definition.directory)) || ".",
        );
      }
      if (name === "data" || name === "ephemeral") return this.namespace(`${name}.${member}`, at);
      return name === "resource" ? this.namespace(member, at) : this.named(`${name}.${member}`, at);
    });
  }

  private compute(name: string, at?: Span): Value {
    const local = name.startsWith("local.") && this.definition.locals.get(name.slice("local.".length));
    if (local) return evaluate(local.value, this.scope);
    const block = this.definition.blocks.get(name);
    if (block?.type === "variable") return markedAs(block, this.variable(block));
    const output = block?.type === "output" && block.body.attributes.get("value");
    if (output) return markedAs(block, evaluate(output.value, this.scope));
    if (block) return this.expansion(name, block).value();
    const [file] = this.definition.unreadable;
    return file
      ? unknown("missing", `${file.error.message}, and it may declare ${name}`)
      : failure(`${name} is not declared`, at);
  }

  private variable(block: Block): Value {
    const [name = ""] = block.labels;
    const { attributes } = block.body;
    const constants = emptyScope(this.scope.files, this.scope.directory);
    const type = remember(types, block, () => typeConstraint(attributes.get("type")?.value, constants));
    const given = this.inputs.get(name, block);
    const refusesNull = given?.kind === "null" && constantOf(attributes.get("nullable")?.value) === false;
    if (given && !refusesNull) return derivedFrom([given], convert(given, type));
    const fallback = attributes.get("default")?.value;
    if (!fallback) return unknown("missing", `${this.prefix}var.${name} has no value`, [], block);
    return asFallback(
      convert(evaluate(fallback, constants), type),
      given ? waysToSet(given) : this.inputs.unsetKeys(name),
    );
  }
}
