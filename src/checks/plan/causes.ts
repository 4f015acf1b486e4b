// Follows a planned change back through the configuration, to the owner's edit or to whatever changed by itself.
import { isDeepStrictEqual } from "node:util";
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import type { Instance } from "../../hcl/configuration/instance.ts";
import { evaluate } from "../../hcl/evaluate/evaluate.ts";
import { same, unknownsBehind } from "../../hcl/evaluate/fingerprint.ts";
import type { Expression } from "../../hcl/syntax/ast.ts";
import { blocksOfType } from "../../hcl/syntax/walk.ts";
import { findUnknown, fromPlain, isPrimitive, toPlain, type Value } from "../../hcl/values.ts";
import { actionOf, type ResourceHistory } from "../../providers/planned.ts";
import { unique } from "../../support/collections.ts";
import { listed } from "../../support/text.ts";
import { formatKey, withoutKeys } from "../../terraform/address.ts";
import { type AttributePath, formatPath, parsePath, valueAt } from "../../terraform/attribute-path.ts";
import { isUnknownAt } from "../../terraform/plan.ts";
import type { Json, JsonObject } from "../../terraform/state.ts";
import { type Evaluations, FOREIGN_FILE } from "./evaluations.ts";

/** Something other than the owner that is behind a change. A change with no such cause is the owner's. */
export interface Cause {
  readonly kind: /** An attribute changed outside Terraform. */
    | "drift"
    /** The refresh did not find the object. */
    | "vanished"
    /** The provider changes an attribute that the block does not write. */
    | "provider"
    /** A data source, a file outside the repository, or a value that only the apply knows. */
    | "input";
  /** An address, or for an input any noun. */
  readonly source: string;
  readonly path?: string;
  /** The resources between the source and the change. */
  readonly through: readonly string[];
}

/** Providers write an unset value in any of these ways, and a refresh may turn one into another. */
export function isUnset(value: Json | undefined): boolean {
  return typeof value === "object" && value ? Object.values(value).every(isUnset) : !value;
}

/** The paths of the primitive values in which two values differ. */
export function differences(a: Json | undefined, b: Json | undefined, path: AttributePath = []): AttributePath[] {
  if (isDeepStrictEqual(a, b) || (isUnset(a) && isUnset(b))) return [];
  const parts = [a, b].filter((each) => typeof each === "object" && each !== null);
  if (parts.length === 0) return String(a) === String(b) ? [] : [path];
  const steps = new Set(
    parts.flatMap((each): AttributePath => (Array.isArray(each) ? [...each.keys()] : Object.keys(each))),
  );
  return [...steps].flatMap((step) => differences(valueAt(a, [step]), valueAt(b, [step]), [...path, step]));
}

export function differAt(a: JsonObject | undefined, b: JsonObject | undefined, path: AttributePath): boolean {
  return differences(valueAt(a, path), valueAt(b, path)).length > 0;
}

export function describeCauses(causes: readonly Cause[]): string {
  const clauses = causes.map(
    ({ kind, source, path }) =>
      ({
        drift: `${source}.${path} changed outside Terraform`,
        vanished: `the refresh did not find ${source}`,
        provider: `the provider changes ${source}.${path}`,
        input: `it follows ${source}`,
      })[kind],
  );
  return listed(unique(clauses));
}

function input(source: string): Cause[] {
  return [{ kind: "input", source, through: [] }];
}

/** An instance whose key only the plan knows has the arguments of its siblings. */
export function instanceAt({ instances }: Configuration, address: string): Instance | undefined {
  const block = withoutKeys(address);
  return instances.get(address) ?? [...instances.values()].find((each) => withoutKeys(each.address) === block);
}

/** What a block writes at a path, within it or around it. */
function valuesAt(instance: Instance | undefined, path: AttributePath): Value[] {
  const isWithin = (outer: AttributePath, inner: AttributePath): boolean =>
    outer.every((step, depth) => step === inner[depth]);
  return [...(instance?.arguments() ?? [])].flatMap(([name, value]) => {
    const written = parsePath(name);
    const isBlock = typeof written.at(-1) === "number" && value.kind !== "unknown";
    return !isBlock && value.kind !== "null" && (isWithin(path, written) || isWithin(written, path)) ? [value] : [];
  });
}

/** `TYPE.NAME[each.key].id` with its keys evaluated. */
function referenceText(expression: Expression, instance: Instance): string {
  if (expression.kind === "name") return instance.module.prefix + expression.name;
  if (expression.kind !== "traversal") return "";
  const { key, target } = expression;
  const value = evaluate(key, instance.scope);
  const step = isPrimitive(value) ? (value.value as string | number) : undefined;
  const isIndex = /\[\s*$/.test(key.file.text.slice(target.end, key.start)) || typeof step === "number";
  return referenceText(target, instance) + (isIndex ? formatKey(step) : `.${step}`);
}

export class Causes {
  private readonly known = new Map<string, readonly Cause[]>();

  /** @param isAllowed The owner has accepted whatever happens to such a resource. */
  constructor(
    private readonly resources: ReadonlyMap<string, ResourceHistory>,
    private readonly evaluations: Evaluations,
    private readonly isAllowed: (address: string) => boolean,
  ) {}

  /** Why a resource is created, replaced or updated. */
  ofChange(resource: ResourceHistory): readonly Cause[] {
    const { address } = resource.change;
    const known = this.known.get(address);
    if (known) return known;
    // A resource can reach itself through `self`.
    this.known.set(address, []);
    const causes = this.isAllowed(address) ? [] : this.trace(resource);
    this.known.set(address, causes);
    return causes;
  }

  /** Why the plan gives an argument another value than the object has. */
  ofArgument({ change, stored }: ResourceHistory, path: AttributePath): readonly Cause[] {
    const own = { source: change.address, path: formatPath(path), through: [] };
    const isUnknown = isUnknownAt(change, path);
    if (!isUnknown && differAt(stored, change.before, path) && !differAt(stored, change.after, path))
      return [{ kind: "drift", ...own }];
    const instance = instanceAt(this.evaluations.symbolic(), change.address);
    if (!instance) return input("a block that tfpx cannot find in this directory");
    if (valuesAt(instance, path).length === 0) {
      if (differAt(stored, change.before, path)) return [{ kind: "drift", ...own }];
      return !isUnknown && isUnset(valueAt(change.after, path)) ? [] : [{ kind: "provider", ...own }];
    }
    const causes = this.ofValues((configuration) => valuesAt(instanceAt(configuration, change.address), path));
    return causes ?? (isUnknown ? input("a value that is known only after apply") : []);
  }

  /** Why some values of the configuration have changed. Undefined if nothing that they read has. */
  ofValues(valuesIn: (configuration: Configuration) => readonly Value[]): Cause[] | undefined {
    const unknowns = valuesIn(this.evaluations.symbolic()).flatMap(unknownsBehind);
    const foreign = unknowns.find(({ reason }) => reason.endsWith(FOREIGN_FILE));
    if (foreign) return input(foreign.reason);
    if (unknowns.length === 0) return undefined;
    const [before, after] = [valuesIn(this.evaluations.before()), valuesIn(this.evaluations.after())];
    const isUnaffected = (value: Value, index: number): boolean =>
      !findUnknown(value) && same(value, before[index] ?? fromPlain(null));
    if (after.length === before.length && after.every(isUnaffected)) return undefined;
    const changed = unknowns.map(({ label }) => this.ofReference(label)).filter((causes) => causes !== undefined);
    return changed.length === 0 ? undefined : changed.flat();
  }

  private trace(resource: ResourceHistory): Cause[] {
    const { change, stored } = resource;
    const action = actionOf(change);
    if (action === "create") return stored ? [{ kind: "vanished", source: change.address, through: [] }] : [];
    if (action === "replace" && change.reason === "replace_by_triggers") return this.ofTriggers(change.address);
    if (action === "replace") return change.replacePaths.flatMap((path) => this.ofArgument(resource, path));
    if (action !== "update") return [];
    const instance = instanceAt(this.evaluations.symbolic(), change.address);
    // An attribute that the provider computes anew follows from the update, and is no cause of it.
    return differences(change.before, change.after)
      .filter((path) => !isUnknownAt(change, path) || valuesAt(instance, path).length > 0)
      .flatMap((path) => this.ofArgument(resource, path));
  }

  private ofTriggers(address: string): Cause[] {
    const instance = instanceAt(this.evaluations.symbolic(), address);
    const [lifecycle] = instance ? blocksOfType(instance.body, "lifecycle") : [];
    const listed = lifecycle?.body.attributes.get("replace_triggered_by")?.value;
    const references =
      instance && listed?.kind === "tuple" ? listed.items.map((item) => referenceText(item, instance)) : [];
    const fired = references.flatMap((reference) => {
      const instances = [...this.resources.values()].filter(({ change }) => change.address.startsWith(`${reference}[`));
      const [resource, path] = split(reference, this.resources) ?? [];
      return (resource ? [resource] : instances).flatMap((each) => {
        const isFired = ["update", "replace", "rebuild"].includes(actionOf(each.change));
        return (isFired && [this.ofAttribute(each, path ?? [])]) || [];
      });
    });
    const causes = fired.filter((each) => each !== undefined);
    return causes.length > 0 ? causes.flat() : input("a trigger that tfpx cannot follow");
  }

  /** Undefined if the plan leaves the attribute as it is. */
  private ofAttribute(resource: ResourceHistory, path: AttributePath): Cause[] | undefined {
    const { change } = resource;
    const isUnknown = isUnknownAt(change, path);
    if (!isUnknown && !differAt(change.before, change.after, path) && path.length > 0) return undefined;
    const isOwnUpdate = actionOf(change) === "update" && path.length > 0 && !isUnknown;
    const causes =
      isOwnUpdate && !this.isAllowed(change.address) ? this.ofArgument(resource, path) : this.ofChange(resource);
    return causes.map((cause) => ({ ...cause, through: [...cause.through, change.address] }));
  }

  /** For `ADDRESS.attribute`. Undefined if it gives what it gave before. */
  private ofReference(label: string): Cause[] | undefined {
    const [resource, path = []] = split(label, this.resources) ?? [];
    if (!resource) return undefined;
    const { change, stored } = resource;
    if (!isUnknownAt(change, path) && !differAt(stored, change.after, path)) return undefined;
    if (change.mode === "data") return this.ofDataSource(resource);
    const drift: Cause = { kind: "drift", source: change.address, path: formatPath(path), through: [change.address] };
    return this.ofAttribute(resource, path) ?? [drift];
  }

  /** Another answer is the owner's doing only if the owner asked another question. */
  private ofDataSource({ change: { address }, stored }: ResourceHistory): Cause[] {
    if (!stored) return this.evaluations.hasState ? [] : input(address);
    const isEdited = [...(instanceAt(this.evaluations.before(), address)?.arguments() ?? [])].some(([name, value]) => {
      const [written, old] = [toPlain(value), valueAt(stored, name)];
      return !name.endsWith("]") && written !== undefined && old !== undefined && !isSameSet(written, old);
    });
    if (isEdited) return [];
    return this.ofValues((configuration) => valuesAt(instanceAt(configuration, address), [])) ?? input(address);
  }
}

/** State sorts what the provider takes as a set. An argument left null is the provider's to fill. */
function isSameSet(written: Json, stored: Json): boolean {
  const sorted = (value: Json): Json => (Array.isArray(value) ? value.toSorted() : value);
  return written === null || differences(sorted(written), sorted(stored)).length === 0;
}

/** The resource that a reference starts with, and the path that follows. */
function split(
  reference: string,
  resources: ReadonlyMap<string, ResourceHistory>,
): [ResourceHistory, AttributePath] | undefined {
  for (let end = reference.length; end > 0; end = reference.lastIndexOf(".", end - 1)) {
    const resource = resources.get(reference.slice(0, end));
    if (resource) return [resource, parsePath(reference.slice(end).replaceAll('"', ""))];
  }
  return undefined;
}
