import { dirname, join, resolve } from "node:path";
import { remember } from "../../support/collections.ts";
import { attempt, LimitError, UserError } from "../../support/errors.ts";
import { spendOnParsing } from "../budget.ts";
import { asString } from "../convert.ts";
import { evaluate, evaluateArguments } from "../evaluate/evaluate.ts";
import { emptyScope, lazyObject, type Scope } from "../evaluate/scope.ts";
import { absent, type Builtin, invoke, known, reject, stop, taking, text } from "../functions/builtin.ts";
import { encodeJson } from "../functions/encoding.ts";
import type { Block, Body, Call, Name } from "../syntax/ast.ts";
import { parseFile } from "../syntax/parse.ts";
import { blocksOfType } from "../syntax/walk.ts";
import { failure, map, NULL, string, type Unknown, unknown, type Value } from "../values.ts";
import { attributeOf, type Config, exposed, inherit, unknownConfig } from "./config.ts";
import { type CallingFile, exists, TERRAGRUNT_FUNCTIONS } from "./functions.ts";

const DEEPEST_READING = 20;
const MODELLED = new Set(["locals", "include", "generate", "remote_state", "terraform", "extra_arguments"]);

export interface Loading extends Pick<CallingFile, "files" | "env" | "unitDirectory"> {
  /** The results of `read_terragrunt_config`, by path. */
  readonly configs: Map<string, Value>;
  readonly depth: number;
  /** The outputs of the unit in a directory, where they are assumed. It gets no directory if that is not known. */
  readonly dependency?: ((directory: string | undefined) => Value | undefined) | undefined;
}

/** One file of Terragrunt configuration, as seen from the file that includes it, if any. */
export class TerragruntFile implements CallingFile {
  readonly files: CallingFile["files"];
  readonly env: CallingFile["env"];
  readonly unitDirectory: string;
  readonly directory: string;
  private readonly scope: Scope;
  private readonly locals = new Map<string, Value>();
  private readonly included = new Map<Block, Config>();

  constructor(
    private readonly loading: Loading,
    private readonly path: string,
    private readonly body: Body,
    private readonly includer?: TerragruntFile,
  ) {
    ({ files: this.files, env: this.env, unitDirectory: this.unitDirectory } = loading);
    this.directory = includer?.directory ?? dirname(path);
    this.scope = {
      files: this.files,
      directory: dirname(path),
      resolve: (name) => this.resolve(name),
      intercept: (call, scope) => this.call(call, scope),
    };
  }

  /** Merged with the files that it includes, of which a later one wins over an earlier one. */
  config(): Config {
    return this.includes().reduceRight((child, block) => {
      const strategy = this.attribute(block.body, "merge_strategy");
      const name = strategy.kind === "string" ? strategy.value : "shallow";
      return name === "no_merge" ? child : inherit(this.include(block), child, name === "deep");
    }, this.ownConfig());
  }

  includeDirectory(label: string | undefined): string | undefined {
    if (this.includer) return dirname(this.path);
    const includes = this.includes();
    if (includes.length === 0) return undefined;
    const block = includes.length === 1 ? includes[0] : includes.find(({ labels }) => labels[0] === label);
    return dirname(known(this.includePath(block ?? reject("the label of an include is required"))).value);
  }

  private ownConfig(): Config {
    const [terraform] = blocksOfType(this.body, "terraform");
    const [remoteState] = blocksOfType(this.body, "remote_state");
    const names = blocksOfType(this.body, "locals").flatMap(({ body }) => [...body.attributes.keys()]);
    const generate = this.attribute(this.body, "generate");
    return {
      locals: map(names.map((name) => [name, this.local(name)])),
      inputs: this.attribute(this.body, "inputs"),
      source: terraform ? this.attribute(terraform.body, "source") : NULL,
      remoteState: remoteState ? attributesOf(remoteState.body, this.scope) : this.attribute(this.body, "remote_state"),
      generate: generate.kind === "map" ? generate.entries : this.labelled(this.body, "generate"),
      extraArguments: terraform ? this.labelled(terraform.body, "extra_arguments") : new Map(),
      rest: [...this.body.blocks, ...(terraform?.body.blocks ?? [])]
        .filter(({ type }) => !MODELLED.has(type))
        .map(({ body }) => attributesOf(body, this.scope)),
    };
  }

  private attribute(body: Body, name: string): Value {
    const attribute = body.attributes.get(name);
    return attribute ? evaluate(attribute.value, this.scope) : NULL;
  }

  private labelled(body: Body, type: string): Map<string, Value> {
    return new Map(
      blocksOfType(body, type).map((block) => [block.labels.join(), attributesOf(block.body, this.scope)]),
    );
  }

  private local(name: string): Value {
    return remember(this.locals, name, () => {
      const block = blocksOfType(this.body, "locals").find(({ body }) => body.attributes.has(name));
      this.locals.set(name, failure(`local.${name} depends on itself`));
      return block ? this.attribute(block.body, name) : failure(`local.${name} is not declared`);
    });
  }

  /** Terragrunt allows one level of includes. */
  private includes(): Block[] {
    return this.includer ? [] : blocksOfType(this.body, "include");
  }

  /** Terragrunt evaluates this before any local or include. */
  private includePath(block: Block): ReturnType<typeof asString> {
    const bare = new TerragruntFile(this.loading, this.path, { ...this.body, blocks: [] });
    const path = asString(bare.attribute(block.body, "path"));
    return path.kind === "unknown" ? path : string(resolve(this.directory, path.value));
  }

  private include(block: Block): Config {
    return remember(this.included, block, () => {
      const path = this.includePath(block);
      if (path.kind === "unknown") return unknownConfig(path);
      const body = this.parse(path.value);
      if (body.kind === "unknown") return unknownConfig(body);
      return new TerragruntFile(this.loading, path.value, body, this).config();
    });
  }

  private parse(path: string): Body | Unknown {
    const body = attempt(() => {
      const file = this.files.read(path);
      if (file) spendOnParsing(file);
      return file ? parseFile(file) : absent("a file that Terragrunt reads");
    });
    if (body instanceof LimitError) throw body;
    return body instanceof UserError ? unknown("missing", body.message) : body;
  }

  private variablesIn(path: string): Value {
    const body = this.parse(resolve(this.directory, path));
    return body.kind === "unknown" ? body : attributesOf(body, emptyScope(this.files, this.directory));
  }

  private dependencies(): Value {
    return lazyObject("dependency", (name) => {
      const outputs = this.loading.dependency?.(this.directoryOfDependency(name));
      return outputs ? map([["outputs", outputs]]) : unknown("deferred", `dependency.${name} is known only to a plan`);
    });
  }

  private directoryOfDependency(name: string): string | undefined {
    const block = blocksOfType(this.body, "dependency").find(({ labels }) => labels[0] === name);
    if (!block) return undefined;
    // Terragrunt finds the dependencies before it has their outputs, so no path can come from one.
    const bare = new TerragruntFile({ ...this.loading, dependency: undefined }, this.path, this.body, this.includer);
    const path = bare.attribute(block.body, "config_path");
    return path.kind === "string" ? resolve(this.directory, path.value.replace(/[^\\/]*\.hcl$/, "")) : undefined;
  }

  private resolve(name: Name): Value {
    if (name.name === "local") return lazyObject("local", (local) => this.local(local));
    if (name.name === "dependency") return this.dependencies();
    if (name.name === "values") return this.variablesIn("terragrunt.values.hcl");
    if (name.name !== "include") return unknown("unsupported", `tfpx cannot evaluate ${name.name}`);
    const visible = this.includes().filter(({ body }) => body.attributes.has("expose"));
    const includes = map(
      visible.map((block) => [block.labels.join(), exposed(this.include(block), this.dependencies())]),
    );
    return this.includes().length === 1 && includes.entries.has("") ? attributeOf(includes, "") : includes;
  }

  private readConfig([path, fallback]: readonly Value[]): Value {
    const named = resolve(this.directory, text(path));
    if (fallback && !exists(this.files, named)) return fallback;
    const target = this.files.list(named).length > 0 ? join(named, "terragrunt.hcl") : named;
    const { configs, depth } = this.loading;
    if (depth > DEEPEST_READING) reject("read_terragrunt_config reads a file that reads itself");
    return remember(configs, target, () => {
      const body = this.parse(target);
      if (body.kind === "unknown") return stop(body);
      return exposed(
        new TerragruntFile({ ...this.loading, depth: depth + 1 }, target, body).config(),
        this.dependencies(),
      );
    });
  }

  private call(call: Call, scope: Scope): Value | undefined {
    const [inner] = call.args;
    // Skipping the round trip through JSON keeps the origins.
    const isDecoded = call.name === "jsondecode" && inner?.kind === "call" && inner.name === "read_tfvars_file";
    const builtin = this.builtin(isDecoded ? inner.name : call.name, isDecoded);
    const args = builtin && evaluateArguments(isDecoded ? inner : call, scope);
    return builtin && args && invoke(call.name, builtin, args, this);
  }

  private builtin(name: string, isDecoded: boolean): Builtin<CallingFile> | undefined {
    if (name === "read_terragrunt_config") return taking(1, 2, (args) => this.readConfig(args));
    if (name !== "read_tfvars_file") return TERRAGRUNT_FUNCTIONS.get(name);
    return taking(1, 1, ([path]) => {
      const variables = known(this.variablesIn(text(path)));
      return isDecoded ? variables : string(encodeJson(variables));
    });
  }
}

function attributesOf(body: Body, scope: Scope): Value {
  return map(Array.from(body.attributes, ([name, { value }]) => [name, evaluate(value, scope)]));
}
