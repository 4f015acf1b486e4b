import { callsTo } from "../../hcl/configuration/configuration.ts";
import { repetitionOf } from "../../hcl/configuration/expansion.ts";
import type { Instance } from "../../hcl/configuration/instance.ts";
import { iteratorOf } from "../../hcl/configuration/nested-blocks.ts";
import { evaluate } from "../../hcl/evaluate/evaluate.ts";
import type { Scope } from "../../hcl/evaluate/scope.ts";
import { placesOn } from "../../hcl/origins.ts";
import type { Expression } from "../../hcl/syntax/ast.ts";
import { isJson } from "../../hcl/syntax/parse.ts";
import { NULL, toPlain, type Value } from "../../hcl/values.ts";
import { remember, unique } from "../../support/collections.ts";
import { listed } from "../../support/text.ts";
import { parsePath } from "../../terraform/attribute-path.ts";
import { blocksAround, nameOf } from "../blocks/arguments.ts";
import type { EditContext } from "../context.ts";
import { type Goal, keyOf, type Obstacle, obstacle } from "../goal.ts";
import { encloses } from "../ranking.ts";
import type { Candidate } from "../search.ts";
import type { Users } from "../users.ts";
import { withRoute } from "../ways.ts";
import { type PinStep, possibleTables, renderKnown } from "./pin.ts";
import { PINS, pinLookupOf, type Wrapper } from "./wrapper.ts";

export type PinRoute = readonly PinStep[];

/** The end of a key that is looked up inside nested blocks, as HCL, and the scope there. */
interface NestedKey {
  readonly text: string;
  readonly scope: Scope;
}

/** A lookup that is there already says what its key is, even if its block has been renamed since. */
function stepAt(instance: Instance, wraps?: Expression, suffix = "", nested?: NestedKey): PinStep {
  const repetition = repetitionOf(instance.block)?.name;
  const index = repetition === "count" ? "[${count.index}]" : "[${each.key}]";
  const step = {
    instance,
    key: instance.name + (repetition ? `[${instance.key}]` : "") + suffix,
    keyText: instance.name + (repetition ? index : "") + (nested?.text ?? suffix),
    wraps,
  };
  const existing = suffix && !wraps ? undefined : wrapperAt(step);
  const key = existing && evaluate(existing.key, nested?.scope ?? instance.scope);
  return key?.kind === "string" ? { ...step, key: key.value } : step;
}

/** The lookup that a step already has. */
export function wrapperAt({ instance, wraps, adds }: PinStep): Wrapper | undefined {
  return adds ? undefined : pinLookupOf(wraps ?? instance.body.attributes.get(PINS)?.value);
}

/** The step at the place where a value passes through an argument of a module call. */
function stepThrough(call: Instance, value: Value, setting: string | undefined): PinStep | undefined {
  for (const place of placesOn(withRoute(value).trail)) {
    const attribute = [...call.body.attributes.values()].find((each) => encloses(each.value, place));
    if (!attribute || attribute.name === PINS || place.kind === "datum") continue;
    // One object may hold many settings.
    return stepAt(call, place, `.${attribute.name}${setting && place !== attribute.value ? `.${setting}` : ""}`);
  }
  return undefined;
}

/** The step at the instance's own argument. A generated block goes by its iterator's key, and a written one by its index. */
function ownStep(instance: Instance, argument: string, isSetting: boolean): PinStep | undefined {
  const [blocks, path, name] = [blocksAround(instance, argument), parsePath(argument), nameOf(argument)];
  const { body, scope } = blocks.at(-1) ?? instance;
  const wraps = body.attributes.get(name)?.value;
  if (!isSetting) return wraps && stepAt(instance, wraps, "", { text: "", scope });
  const levels = blocks.map(({ block, collection, scope: inner }, depth) => {
    const [type, index] = path.slice(depth * 2);
    if (!collection) return { key: `.${type}[${index}]`, text: `.${type}[${index}]` };
    const element = inner.resolve({ ...block, kind: "name", name: iteratorOf(block) });
    const key = element.kind === "map" && toPlain(element.entries.get("key") ?? NULL);
    return { key: `.${type}[${key}]`, text: `.${type}[\${${iteratorOf(block)}.key}]` };
  });
  const suffix = (part: "key" | "text"): string => `${levels.map((level) => level[part]).join("")}.${name}`;
  const step = stepAt(instance, wraps, suffix("key"), { text: suffix("text"), scope });
  return wraps ? step : { ...step, adds: { name, fallback: "null", body } };
}

/**
 * The ways from the root module to an argument. Wrapping the argument of a module call leaves the module untouched,
 * so the outermost call comes first; wrapping the instance's own expression always isolates it.
 */
export function routesTo(instance: Instance, argument: string, value: Value, isSetting = false): PinRoute[] {
  const own = ownStep(instance, argument, isSetting);
  const calls = callsTo(instance.module);
  const handingDown = calls.map((call) => stepAt(call));
  const throughCalls = calls.flatMap((call, depth) => {
    const step = stepThrough(call, value, isSetting ? argument : undefined);
    return step ? [[...handingDown.slice(0, depth), step]] : [];
  });
  const direct = own ? [[...handingDown, own]] : [];
  return pinLookupOf(own?.wraps) ? [...direct, ...throughCalls] : [...throughCalls, ...direct];
}

/** Workspaces share all text, so there the first key starts with the workspace's name. */
function scopedTo(workspace: string, [first, ...rest]: PinRoute): PinRoute {
  return first
    ? [{ ...first, key: `${workspace}/${first.key}`, keyText: `\${terraform.workspace}/${first.keyText}` }, ...rest]
    : [];
}

const workspaceUse = new WeakMap<EditContext, boolean>();

function usesWorkspaces(context: EditContext): boolean {
  const { deployment, surroundings, configuration, files } = context;
  return remember(
    workspaceUse,
    context,
    () =>
      deployment.workspace !== "default" ||
      surroundings.neighbours.some(
        ({ deployment: other }) => other.directory === deployment.directory && other.workspace !== "default",
      ) ||
      [...configuration.filesRead].some((path) => files.read(path)?.text.includes("terraform.workspace")),
  );
}

function obstacleOn(context: EditContext, route: PinRoute): Obstacle | undefined {
  for (const { instance, wraps } of route) {
    const at = wraps ?? instance.block;
    const protection = isJson(at.file) ? "it is in JSON syntax" : context.protects(at.file);
    if (protection) return obstacle(at, `it cannot be pinned, because ${protection}`, true);
  }
  return undefined;
}

/** A pin on a call's argument would move all that takes the argument. */
function sharedInCall(route: PinRoute, subject: Instance, users: Users): Obstacle | undefined {
  const { instance: call, wraps } = route.at(-1) as PinStep;
  const sharers = wraps && call !== subject ? unique(users.within(wraps, call).map(keyOf)) : [];
  if (!wraps || sharers.length < 2) return undefined;
  return obstacle(wraps, `it cannot be pinned in the call, whose argument is shared by ${listed(sharers)}`, true);
}

/** For a module that cannot be edited: the argument that its call leaves to the default is added, as a lookup. */
function routesByNewArgument(instance: Instance, value: Value): PinRoute[] {
  const [calls, fallback] = [callsTo(instance.module), renderKnown(value)];
  return calls.flatMap((call, depth) =>
    (value.bypassed ?? []).flatMap((spot) => {
      if (spot.kind !== "unset-key" || spot.container !== call.body || !fallback) return [];
      const step = { ...stepAt(call, undefined, `.${spot.key}`), adds: { name: spot.key, fallback } };
      return [[...calls.slice(0, depth).map((outer) => stepAt(outer)), step]];
    }),
  );
}

export function* newPins(
  context: EditContext,
  instance: Instance,
  goal: Goal,
  underneath: Value,
  users: Users,
): Generator<Candidate | Obstacle> {
  const replaces = goal.isSetting && underneath.isSensitive ? undefined : renderKnown(underneath);
  for (const route of [
    ...routesTo(instance, goal.argument, underneath, goal.isSetting),
    ...routesByNewArgument(instance, underneath),
  ]) {
    const blocked = obstacleOn(context, route) ?? sharedInCall(route, instance, users);
    if (blocked) {
      yield blocked;
      continue;
    }
    const existing = route[0] && wrapperAt(route[0]);
    const steps = !existing && usesWorkspaces(context) ? scopedTo(context.deployment.workspace, route) : route;
    const keys = steps.map(({ key }) => key);
    for (const home of possibleTables(context).filter(({ kind }) => !existing || kind === existing.table)) {
      const pin = { ...goal, home, keys, steps, replaces };
      yield {
        kind: "pin",
        at: steps.at(-1)?.wraps ?? instance.block,
        goals: [goal],
        edits: [],
        pin,
        claim: JSON.stringify(keys),
      };
    }
  }
}
