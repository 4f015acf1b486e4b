import { isDeepStrictEqual } from "node:util";
import { parseAddress } from "../terraform/address.ts";
import { type AttributePath, formatPath } from "../terraform/attribute-path.ts";
import type { JsonText } from "../terraform/json-text.ts";
import { jsonObject } from "../terraform/state.ts";
import type { StateDocument } from "../terraform/state-document.ts";
import type { StateChange } from "./change-set.ts";
import { StaleChange } from "./file-edits.ts";

type AttributeChange = Extract<StateChange, { path: AttributePath }>;
type InstanceChange = Exclude<StateChange, AttributeChange>;

function holds(node: JsonText | undefined, value: unknown): boolean {
  // Through JSON, so that an object's prototype and its undefined members do not count.
  return isDeepStrictEqual(node?.parse(), value === undefined ? undefined : JSON.parse(JSON.stringify(value)));
}

/** The reason why the change does not apply, or nothing once it has been applied. */
function changeAttribute(document: StateDocument, change: AttributeChange): string | undefined {
  const instance = document.instance(parseAddress(change.address));
  if (!instance) return "is not in state";
  const [step, label] = [change.path.at(-1), formatPath(change.path)];
  const parent = change.path.slice(0, -1).reduce((node, each) => node?.get(each), instance.get("attributes"));
  if (step === undefined || !parent?.accepts(step)) return `has no place for ${label} in state`;
  if (change.kind !== "set") return changeList(parent, Number(step), change.kind, change.element, label);
  const current = parent.get(step);
  if (!holds(current, change.expected)) {
    return holds(current, change.value) ? `already has its new ${label} in state` : `has another ${label} in state now`;
  }
  if (typeof step === "number" && (!current || change.value === undefined)) return `has no place for ${label} in state`;
  if (change.value === undefined) parent.remove(step);
  else parent.set(step, change.value);
  return undefined;
}

/** An element must be unique in its list. Otherwise nobody could tell whether the change has been made. */
function changeList(list: JsonText, index: number, kind: string, element: unknown, label: string): string | undefined {
  const copies = list.children.filter((child) => holds(child, element)).length;
  if (kind === "insert-element") {
    if (copies > 0) return `already has the element for ${label} in state`;
    if (list.kind !== "array" || index > list.children.length) return `has no place for ${label} in state`;
    list.insert(index, element);
  } else {
    if (!holds(list.get(index), element)) return `has another ${label} in state now`;
    if (copies > 1) return `has ${label} twice in state`;
    list.remove(index);
  }
  return undefined;
}

function changeInstance(document: StateDocument, change: InstanceChange): string | undefined {
  const address = parseAddress(change.address);
  const current = document.instance(address);
  if ((document.providerOf(address) ?? change.provider) !== change.provider) return "has another provider in state";
  if (change.kind === "add-instance") {
    if (current) return "is already in state";
    const attributes = { ...jsonObject.safeParse(change.instance.attributes).data, ...change.secrets };
    document.addInstance(
      address,
      change.provider,
      change.secrets ? { ...change.instance, attributes } : change.instance,
    );
  } else {
    if (!current) return "is not in state";
    // The binary adds and drops the keys beside `attributes` as it pleases.
    const stored = current.get("attributes");
    const secrets = Object.keys(change.secrets ?? {}).map((name) => [name, stored?.get(name)?.parse()]);
    const expected = { ...jsonObject.safeParse(change.instance.attributes).data, ...Object.fromEntries(secrets) };
    const { matchedBy } = change;
    const isExpected = matchedBy
      ? holds(stored?.get(matchedBy), expected[matchedBy])
      : holds(stored, change.secrets ? expected : change.instance.attributes);
    if (!isExpected) return "has other attributes in state now";
    document.removeInstance(address);
  }
  return undefined;
}

function firstObstacle(document: StateDocument, changes: readonly StateChange[]): string | undefined {
  for (const change of changes) {
    const reason = "path" in change ? changeAttribute(document, change) : changeInstance(document, change);
    if (reason) return `${change.address} ${reason}`;
  }
  return undefined;
}

/** Edits the document in memory. Messages name attributes but never their values. */
export function applyStateChanges(document: StateDocument, changes: readonly StateChange[]): void {
  const obstacle = firstObstacle(document, changes);
  if (obstacle) throw new StaleChange(obstacle);
}

/** Whether the changes would apply. The document is spent afterwards. */
export function canApply(document: StateDocument, changes: readonly StateChange[]): boolean {
  return firstObstacle(document, changes) === undefined;
}

function invert(change: StateChange): StateChange {
  switch (change.kind) {
    case "set":
      return { ...change, expected: change.value, value: change.expected };
    case "insert-element":
      return { ...change, kind: "remove-element" };
    case "remove-element":
      return { ...change, kind: "insert-element" };
    case "add-instance":
      return { ...change, kind: "remove-instance" };
    case "remove-instance":
      return { ...change, kind: "add-instance" };
  }
}

export function invertStateChanges(changes: readonly StateChange[]): StateChange[] {
  return changes.map(invert).reverse();
}
