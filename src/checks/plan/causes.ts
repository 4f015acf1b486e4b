// Follows a planned change back through the configuration, to the owner's edit or to whatever changed by itself.
import { isDeepStrictEqual } from "node:util";
import { attributesOf } from "../../hcl/block.ts";
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import type { Instance } from "../../hcl/configuration/instance.ts";
import { evaluate } from "../../hcl/evaluate/evaluate.ts";
import { same, unknownsBehind } from "../../hcl/evaluate/fingerprint.ts";
import type { Expression } from "../../hcl/syntax/ast.ts";
import { blocksOfType } from "../../hcl/syntax/walk.ts";
import { findUnknown, isPrimitive, NULL, toPlain, type Value } from "../../hcl/values.ts";
import { actionOf, type ResourceHistory } from "../../providers/planned.ts";
import { groupBy, remember, unique } from "../../support/collections.ts";
import { listed } from "../../support/text.ts";
import { formatKey, withoutKeys } from "../../terraform/address.ts";
import { type AttributePath, formatPath, parsePath, valueAt } from "../../terraform/attribute-path.ts";
import { isUnknownAt } from "../../terraform/plan.ts";
import type { Json, JsonObject } from "../../terraform/state.ts";
import type { Evaluations } from "./evaluations.ts";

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

const byBlock = new WeakMap<object, Map<string, Instance[]>>();

/** An instance whose key only the plan knows has the arguments of its siblings. */
export function instanceAt({ instances }: Configuration, address: string): Instance | undefined {
  const own = instances.get(address);
  return (
    own ??
    remember(byBlock, instances, () => groupBy(instances.values(), (each) => withoutKeys(each.address))).get(
      withoutKeys(address),
    )?.[0]
  );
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

/** The instances, or their attributes, that `replace_triggered_by` names. */
export function triggersOf(
  instance: Instance | undefined,
  resources: ReadonlyMap<string, ResourceHistory>,
): [ResourceHistory, AttributePath][] {
  const [lifecycle] = instance ? blocksOfType(instance.body, "lifecycle") : [];
  const items = lifecycle?.body.attributes.get("replace_triggered_by")?.value;
  const references =
    instance && items?.kind === "tuple" ? items.items.map((item) => referenceText(item, instance)) : [];
  return references.flatMap((reference) => {
    const one = split(reference, resources);
    if (one) return [one];
    const all = [...resources.values()].filter(({ change }) => change.address.startsWith(`${reference}[`));
    return all.map((each): [ResourceHistory, AttributePath] => [each, []]);
  });
}

/** An argument that the owner has changed, as far as this checkout shows. */
export interface Edit {
  readonly kind: "edit";
  readonly resource: ResourceHistory;
  readonly path: AttributePath;
}

type Origin = Cause | Edit;

/** These give another value in each plan. */
const IMPURE = /\b(plantimestamp|timestamp|uuid|bcrypt)\(\)$/;

function unasked(origins: readonly Origin[]): Cause[] {
  return origins.filter((origin) => origin.kind !== "edit");
}

export class Causes {
  private readonly known = new Map<string, readonly Origin[]>();

  /** @param isAllowed The owner has accepted whatever happens to such a resource. */
  constructor(
    private readonly resources: ReadonlyMap<string, ResourceHistory>,
    private readonly evaluations: Evaluations,
    private readonly isAllowed: (address: string) => boolean,
  ) {}

  /** Why a resource is created, replaced or updated. */
  ofChange(resource: ResourceHistory): Cause[] {
    return unasked(this.change(resource));
  }

  /** Why the plan gives an argument another value than the object has. */
  ofArgument(resource: ResourceHistory, path: AttributePath): Cause[] {
    return unasked(this.argument(resource, path));
  }

  /** Why some values of the configuration have changed. */
  ofValues(valuesIn: (configuration: Configuration) => readonly Value[]): Cause[] {
    return unasked(this.values(valuesIn) ?? []);
  }

  /** The edits behind a change, in its own block and in those that it reads. */
  editsBehind(resource: ResourceHistory): Edit[] {
    return this.change(resource).filter((origin) => origin.kind === "edit");
  }

  private change(resource: ResourceHistory): readonly Origin[] {
    const { address } = resource.change;
    const known = this.known.get(address);
    if (known) return known;
    // A resource can reach itself through `self`.
    this.known.set(address, []);
    const origins = this.isAllowed(address) ? [] : this.trace(resource);
    this.known.set(address, origins);
    return origins;
  }

  private trace(resource: ResourceHistory): Origin[] {
    const { change, stored } = resource;
    if (change.mode === "data") return this.dataSource(resource);
    const action = actionOf(change);
    if (action === "create" && stored) return [{ kind: "vanished", source: change.address, through: [] }];
    if (action === "create" || action === "rebuild") return [{ kind: "edit", resource, path: [] }];
    if (action === "replace" && change.reason === "replace_by_triggers") return this.triggers(change.address);
    if (action === "replace") return change.replacePaths.flatMap((path) => this.argument(resource, path));
    if (action !== "update") return [];
    const instance = instanceAt(this.evaluations.symbolic(), change.address);
    // An attribute that the provider computes anew follows from the update, and is no cause of it.
    return differences(change.before, change.after)
      .filter((path) => !isUnknownAt(change, path) || valuesAt(instance, path).length > 0)
      .flatMap((path) => this.argument(resource, path));
  }

  private argument(resource: ResourceHistory, path: AttributePath): Origin[] {
    const { change, stored } = resource;
    const own = { source: change.address, path: formatPath(path), through: [] };
    const [edit, isUnknown] = [{ kind: "edit" as const, resource, path }, isUnknownAt(change, path)];
    const hasDrifted = differAt(stored, change.before, path);
    if (!isUnknown && hasDrifted && !differAt(stored, change.after, path)) return [{ kind: "drift", ...own }];
    const instance = instanceAt(this.evaluations.symbolic(), change.address);
    if (!instance) return input("a block that tfpx cannot find in this directory");
    if (valuesAt(instance, path).length === 0) {
      if (hasDrifted) return [{ kind: "drift", ...own }];
      return !isUnknown && isUnset(valueAt(change.after, path)) ? [edit] : [{ kind: "provider", ...own }];
    }
    const valuesIn = (configuration: Configuration): Value[] =>
      valuesAt(instanceAt(configuration, change.address), path);
    const origins = this.values(valuesIn, valueAt(stored, path));
    return origins ?? (isUnknown ? input("a value that is known only after apply") : [edit]);
  }

  /**
   * Undefined if nothing that the values read has changed.
   * @param old What they gave at the last apply. A file whose text is still in there has not changed.
   */
  private values(valuesIn: (configuration: Configuration) => readonly Value[], old?: Json): Origin[] | undefined {
    const unknowns = valuesIn(this.evaluations.symbolic()).flatMap(unknownsBehind);
    const foreign = unknowns.find(({ reason }) => {
      const text = this.evaluations.foreignText(reason);
      return text !== undefined && !JSON.stringify(old ?? "").includes(JSON.stringify(text.trim()).slice(1, -1));
    });
    if (foreign) return input(foreign.reason);
    const impure = unknowns.map(({ reason }) => IMPURE.exec(reason)?.[0]).find(Boolean);
    if (impure) return input(impure);
    if (unknowns.length === 0) return undefined;
    const [before, after] = [valuesIn(this.evaluations.before()), valuesIn(this.evaluations.after())];
    const isAsBefore =
      after.length === before.length && after.every((each, index) => same(each, before[index] ?? NULL));
    if (isAsBefore && !after.some(findUnknown)) return undefined;
    const changed = unknowns.map(({ label }) => this.reference(label)).filter((origins) => origins !== undefined);
    if (changed.length > 0) return changed.flat();
    return isAsBefore ? undefined : input("a value that tfpx cannot trace");
  }

  private triggers(address: string): Origin[] {
    const instance = instanceAt(this.evaluations.symbolic(), address);
    const fired = triggersOf(instance, this.resources)
      .filter(([{ change }]) => ["update", "replace", "rebuild"].includes(actionOf(change)))
      .map(([resource, path]) => this.attribute(resource, path))
      .filter((origins) => origins !== undefined);
    return fired.length > 0 ? fired.flat() : input("a trigger that tfpx cannot follow");
  }

  /** Undefined if the plan leaves the attribute as it is. */
  private attribute(resource: ResourceHistory, path: AttributePath): Origin[] | undefined {
    const { change } = resource;
    const isUnknown = isUnknownAt(change, path);
    if (!isUnknown && !differAt(change.before, change.after, path) && path.length > 0) return undefined;
    const isArgument =
      actionOf(change) === "update" && path.length > 0 && !isUnknown && !this.isAllowed(change.address);
    return (isArgument ? this.argument(resource, path) : this.change(resource)).map((origin) =>
      origin.kind === "edit" ? origin : { ...origin, through: [...origin.through, change.address] },
    );
  }

  /** For `ADDRESS.attribute`. Undefined if it gives what it gave before. */
  private reference(label: string): Origin[] | undefined {
    const [resource, path = []] = split(label, this.resources) ?? [];
    if (!resource) return undefined;
    const { change, stored } = resource;
    if (!isUnknownAt(change, path) && !differAt(stored, change.after, path)) return undefined;
    if (change.mode === "data") return [...this.change(resource)];
    const drift: Cause = { kind: "drift", source: change.address, path: formatPath(path), through: [change.address] };
    return this.attribute(resource, path) ?? [drift];
  }

  /** Another answer is the owner's doing only if the owner asked another question. */
  private dataSource(resource: ResourceHistory): Origin[] {
    const [{ address }, { stored }] = [resource.change, resource];
    if (!stored) return this.evaluations.hasState ? [{ kind: "edit", resource, path: [] }] : input(address);
    const edited = [...(instanceAt(this.evaluations.before(), address)?.arguments() ?? [])].filter(([name, value]) => {
      const [written, old] = [toPlain(value), valueAt(stored, name)];
      return !name.endsWith("]") && written !== undefined && old !== undefined && !isSameSet(written, old);
    });
    if (edited.length > 0) return edited.map(([name]) => ({ kind: "edit", resource, path: parsePath(name) }));
    const ofArguments = this.values((configuration) => valuesAt(instanceAt(configuration, address), []));
    return ofArguments?.length ? ofArguments : input(address);
  }
}

/** Whether a configuration writes the value that an edit has changed. */
export function isBeforeEdit(configuration: Configuration, { resource, path }: Edit): boolean {
  const instance = configuration.instances.get(resource.change.address);
  const written = instance && attributesOf(instance, null);
  const changed = differences(valueAt(resource.stored, path), valueAt(resource.change.after, path), path);
  return (
    !!written &&
    path.length > 0 &&
    changed.length > 0 &&
    changed.every((each) => !differAt(written, resource.stored, each))
  );
}

/** State sorts what the provider takes as a set. An argument left null is the provider's to fill. */
function isSameSet(written: Json, stored: Json): boolean {
  const sorted = (value: Json): Json => (Array.isArray(value) ? value.toSorted() : value);
  return written === null || differences(sorted(written), sorted(stored)).length === 0;
}

/** The resource that a reference starts with, and the path that follows. */
export function split(
  reference: string,
  resources: ReadonlyMap<string, ResourceHistory>,
): [ResourceHistory, AttributePath] | undefined {
  for (let end = reference.length; end > 0; end = reference.lastIndexOf(".", end - 1)) {
    const resource = resources.get(reference.slice(0, end));
    if (resource) return [resource, parsePath(reference.slice(end).replaceAll('"', ""))];
  }
  return undefined;
}
