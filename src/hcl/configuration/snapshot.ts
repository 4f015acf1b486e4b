import { unique } from "../../support/collections.ts";
import { evaluate } from "../evaluate/evaluate.ts";
import { same } from "../evaluate/fingerprint.ts";
import type { Expression } from "../syntax/ast.ts";
import { isHclFile } from "../syntax/parse.ts";
import { blocksOfType } from "../syntax/walk.ts";
import { unknownParts } from "../terragrunt/generated.ts";
import type { Unit } from "../terragrunt/unit.ts";
import { bool, findUnknown, list, NULL, type Value } from "../values.ts";
import type { Configuration } from "./configuration.ts";
import { IMPORT_ID, pendingImportIds } from "./imports.ts";
import { type Instance, MODULE_META_ARGUMENTS } from "./instance.ts";
import type { Module } from "./module.ts";

/** All that a plan could notice of a configuration: by address, each argument by its path. Outputs are left out. */
export type Snapshot = ReadonlyMap<string, ReadonlyMap<string, Value>>;

export interface Difference {
  readonly address: string;
  readonly kind: "appears" | "vanishes" | "changes";
  readonly argument?: string;
}

/** The keys in `provider = proxmox.each[KEY]`, or in a call's `providers`, which choose among a provider's instances. */
function providerKeysIn(expression: Expression | undefined): Expression[] {
  if (expression?.kind === "object") return expression.entries.flatMap(({ value }) => providerKeysIn(value));
  return expression?.kind === "traversal" && expression.key.kind !== "literal" ? [expression.key] : [];
}

function withProviderKeys({ block, body, scope }: Instance, values: ReadonlyMap<string, Value>): typeof values {
  const name = block.type === "module" ? "providers" : "provider";
  const keys = providerKeysIn(body.attributes.get(name)?.value);
  return keys.length === 0 ? values : new Map(values).set(name, list(keys.map((key) => evaluate(key, scope))));
}

/** Arguments that a module accepts show in what it does with them; only those it would reject are kept. */
function argumentsOf(instance: Instance): ReadonlyMap<string, Value> {
  const child = instance.child();
  if (!child) return instance.arguments();
  const rejected = (name: string): boolean =>
    !MODULE_META_ARGUMENTS.has(name) && !child.definition.blocks.has(`var.${name}`);
  return new Map([...instance.body.attributes.keys()].filter(rejected).map((name) => [name, bool(true)]));
}

/** What can stop a plan outside any instance: errors, validations, an unknown `for_each`, and the backend. */
function conditionsOf(module: Module): Map<string, Value> {
  const { blocks, locals, settings, unreadable } = module.definition;
  const conditions = new Map<string, Value>();
  const noteError = (name: string): void => {
    if (findUnknown(module.named(name))?.cause === "error") conditions.set(name, bool(false));
  };
  for (const name of locals.keys()) noteError(`local.${name}`);
  for (const [name, block] of blocks) {
    if (block.type !== "variable" && block.type !== "output") {
      conditions.set(name, module.expansion(name, block).blocker ?? NULL);
      continue;
    }
    noteError(name);
    block.body.blocks.forEach(({ type, body }, index) => {
      const condition = body.attributes.get("condition");
      if (condition) conditions.set(`${name}.${type}[${index}]`, evaluate(condition.value, module.scope));
    });
  }
  for (const { body } of settings.flatMap((block) => blocksOfType(block.body, "backend"))) {
    for (const { name, value } of body.attributes.values())
      conditions.set(`backend.${name}`, evaluate(value, module.scope));
  }
  // Text that cannot be parsed is taken to depend on everything it mentions.
  for (const { text } of unreadable) {
    for (const [name] of text.matchAll(/\b(var|local|module)\.[\w-]+/g)) {
      conditions.set(`${name} in an unreadable file`, module.named(name));
    }
  }
  return new Map([...conditions].filter(([, value]) => value.kind !== "null"));
}

/** Generated HCL and the inputs show in the instances. Without its module, the inputs are all there is to compare. */
function settingsOf({ settings, generated, problem, inputs }: Unit): Map<string, Value> {
  const files = generated.map(
    (file) => [file.name, isHclFile(file.name) ? list(unknownParts(file)) : file.contents] as const,
  );
  return new Map([["settings", settings], ["inputs", problem ? inputs : NULL], ...files]);
}

export function takeSnapshot(configuration: Configuration): Snapshot {
  const { instances, modules, working } = configuration;
  const snapshot = new Map(
    [...instances].map(([address, instance]) => [address, withProviderKeys(instance, argumentsOf(instance))]),
  );
  for (const [address, id] of pendingImportIds(configuration))
    snapshot.set(address, new Map(snapshot.get(address)).set(IMPORT_ID, id));
  for (const module of modules) snapshot.set(`${module.prefix}(module)`, conditionsOf(module));
  if (working.unit) snapshot.set("terragrunt", settingsOf(working.unit));
  return snapshot;
}

export function differences(before: Snapshot, after: Snapshot): Difference[] {
  const found: Difference[] = [];
  for (const [address, old] of before) {
    const current = after.get(address);
    if (!current) found.push({ address, kind: "vanishes" });
    for (const argument of current ? unique([...old.keys(), ...current.keys()]) : []) {
      const [a, b] = [old.get(argument) ?? NULL, current?.get(argument) ?? NULL];
      // A dynamically typed argument tells 2 from "2".
      if (a.kind !== b.kind || !same(a, b)) found.push({ address, kind: "changes", argument });
    }
  }
  for (const address of after.keys()) if (!before.has(address)) found.push({ address, kind: "appears" });
  return found;
}

/** "TYPE.NAME.ARGUMENT", or for a module's own conditions "local.x". */
export function subjectOf({ address, argument }: Difference): string {
  return argument ? `${address}.${argument}`.replace("(module).", "") : address;
}
