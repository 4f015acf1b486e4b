import { resolve } from "node:path";
import { attempt, LimitError, UserError } from "../../support/errors.ts";
import type { Environment } from "../../support/io.ts";
import type { VariableArgument } from "../../terraform/arguments.ts";
import { spendOnParsing } from "../budget.ts";
import { evaluate } from "../evaluate/evaluate.ts";
import { emptyScope } from "../evaluate/scope.ts";
import { fileNamesIn } from "../files.ts";
import { asFallback, type UnsetKey, unsetKeysIn } from "../origins.ts";
import type { Files } from "../source.ts";
import type { Block, Body } from "../syntax/ast.ts";
import { parseExpression } from "../syntax/native.ts";
import { parseFile } from "../syntax/parse.ts";
import { bodyWithoutInputs } from "../terragrunt/generated.ts";
import type { Unit } from "../terragrunt/unit.ts";
import { blockedBy, failure, string, unknown, type Value } from "../values.ts";
import { takesPlainText } from "./type-constraint.ts";

/** Where a module's variables get their values. */
export interface Inputs {
  /** Undefined leaves the variable to its default. */
  get(name: string, declaration: Block): Value | undefined;
  /** Where a value could be given for a variable that has none. */
  unsetKeys(name: string): UnsetKey[];
}

export interface RootSources {
  readonly files: Files;
  readonly directory: string;
  readonly env: Environment;
  readonly variables: readonly VariableArgument[];
  readonly unit?: Unit | undefined;
}

type InputSource = Inputs["get"];

export function isAutoLoaded(name: string): boolean {
  return /^terraform\.tfvars(\.json)?$|\.auto\.tfvars(\.json)?$/.test(name);
}

export function isVariableFile(path: string): boolean {
  return /\.tfvars(\.json)?$/.test(path);
}

export function readVariableFile(files: Files, path: string): Body {
  const file = files.read(path);
  if (!file) throw new UserError(`${path}: no such variable file`, "Give its path from the root module's directory.");
  spendOnParsing(file);
  return parseFile(file);
}

/** A root module's inputs, by Terraform's precedence. */
export function rootInputs({ files, directory, env, variables, unit }: RootSources): Inputs {
  const scope = emptyScope(files, directory);
  const bodies: Body[] = [];

  const fromText = (text: string | undefined, name: string, { body }: Block): Value | undefined => {
    if (text === undefined) return undefined;
    if (takesPlainText(body.attributes.get("type")?.value)) return string(text);
    const expression = attempt(() => parseExpression(text, `the value given for var.${name}`));
    return expression instanceof UserError
      ? failure(`the value given for var.${name} is not valid HCL`)
      : evaluate(expression, scope);
  };
  const fromBody = (body: Body): InputSource => {
    bodies.unshift(body);
    return (name) => {
      const attribute = body.attributes.get(name);
      return attribute && evaluate(attribute.value, scope);
    };
  };
  const fromAutoLoaded = (name: string): InputSource => {
    const body = attempt(() => readVariableFile(files, resolve(directory, name)));
    if (body instanceof LimitError) throw body;
    if (!(body instanceof UserError)) return fromBody(body);
    // It may set any variable, so none that it would override is known.
    return (variable) => unknown("missing", `${body.message}, and it may set var.${variable}`);
  };
  const fromOption = ({ kind, value }: VariableArgument): InputSource => {
    if (kind === "var-file") return fromBody(readVariableFile(files, resolve(directory, value)));
    const equals = value.indexOf("=");
    if (equals < 1) throw new UserError("a --var option has no name", "Write it as --var NAME=VALUE.");
    return (name, declaration) =>
      name === value.slice(0, equals) ? fromText(value.slice(equals + 1), name, declaration) : undefined;
  };
  const bare = unit && bodyWithoutInputs(unit);
  const inBareUnit = (key: string): UnsetKey[] => (bare ? [{ kind: "unset-key", container: bare, key }] : []);
  const fromUnit: InputSource = (name, declaration) => {
    const inputs = unit?.inputs;
    if (inputs?.kind === "unknown") return inputs.members?.get(name) ?? blockedBy(inputs, name, [inputs]);
    const value = inputs?.kind === "map" ? inputs.entries.get(name) : undefined;
    if (!value || value.kind === "null") return undefined;
    // Inputs travel in the environment, so a string for a complex type is parsed.
    const isEncoded = value.kind === "string" && !takesPlainText(declaration.body.attributes.get("type")?.value);
    return isEncoded ? fromText(value.value, name, declaration) : asFallback(value, inBareUnit(name));
  };

  const automatic = fileNamesIn(files, directory).filter(isAutoLoaded);
  const isDefaultFile = (name: string): boolean => !name.includes(".auto.");
  const strongestFirst: InputSource[] = [
    fromUnit,
    (name: string, declaration: Block) => fromText(env[`TF_VAR_${name}`], name, declaration),
    ...[...automatic.filter(isDefaultFile), ...automatic.filter((name) => !isDefaultFile(name))].map(fromAutoLoaded),
    ...variables.map(fromOption),
  ].reverse();

  return {
    get: (name, declaration) =>
      strongestFirst.reduce<Value | undefined>((value, source) => value ?? source(name, declaration), undefined),
    unsetKeys: (key) => [
      ...(unit ? unsetKeysIn(unit.inputs, key) : []),
      ...inBareUnit(key),
      ...bodies.map((container): UnsetKey => ({ kind: "unset-key", container, key })),
    ],
  };
}
