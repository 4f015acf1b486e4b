import { formatModule, parseAddress } from "../terraform/address.ts";
import { formatPath, valueAt } from "../terraform/attribute-path.ts";
import type { Plan, ResourceChange } from "../terraform/plan.ts";
import type { Json, JsonObject, State } from "../terraform/state.ts";
import { providerOf } from "./registry.ts";
import type { GuestType, Provider, StoredGuest } from "./schema.ts";

/** `rebuild` is a replacement that a person asked for, with `-replace` or a taint. */
export type Action = "none" | "create" | "update" | "replace" | "rebuild" | "delete" | "forget" | "unknown";

const ACTIONS = new Map<string, Action>([
  ["no-op", "none"],
  ["read", "none"],
  ["create", "create"],
  ["update", "update"],
  ["delete", "delete"],
  ["forget", "forget"],
  ["create,delete", "replace"],
  ["create,forget", "replace"],
]);

export function actionOf({ actions, reason }: ResourceChange): Action {
  const action = ACTIONS.get(actions.toSorted().join()) ?? "unknown";
  const isAskedFor = reason === "replace_by_request" || reason === "replace_because_tainted";
  return action === "replace" && isAskedFor ? "rebuild" : action;
}

/** A plan does not record `-destroy`, but in any other mode it gives a reason for each deletion. */
export function isDestroyPlan({ changes }: Plan): boolean {
  const managed = changes.filter(({ mode, isDeposed }) => mode === "managed" && !isDeposed);
  const isUnexplained = managed.some((change) => actionOf(change) === "delete" && !change.reason);
  return isUnexplained && managed.every(({ after }) => !after);
}

/** Such as `disk[0].size`. Providers give them in any order. */
export function replacedBy({ replacePaths }: ResourceChange): string[] {
  return replacePaths.map(formatPath).sort();
}

/** An object at three moments: `stored` by the last apply, `change.before` as refreshed, and `change.after` as planned. */
export interface ResourceHistory {
  readonly change: ResourceChange;
  readonly stored: JsonObject | undefined;
}

/** The address before this plan's `moved` blocks, also for what is new or only read within a block or module that moves. */
export function addressInState(address: string, changes: Iterable<ResourceChange>): string {
  const renames = [...changes].flatMap(({ address: now, previousAddress: old }) => {
    if (!old) return [];
    const [nowSteps, oldSteps] = [now, old].map((each) => each.split(/(?=[.[])/)) as [string[], string[]];
    while (nowSteps.length > 1 && oldSteps.length > 1 && nowSteps.at(-1) === oldSteps.at(-1)) {
      nowSteps.pop();
      oldSteps.pop();
    }
    return { isOwn: now === address, now: nowSteps.join(""), old: oldSteps.join("") };
  });
  const covers = ({ now }: { now: string }): boolean =>
    address.startsWith(now) && /^$|^[.[]/.test(address.slice(now.length));
  const rename = renames.find(({ isOwn }) => isOwn) ?? renames.find(covers);
  return rename ? rename.old + address.slice(rename.now.length) : address;
}

/** State keeps an attribute of any type with its type beside it, and a plan does not. */
export function withoutType(value: Json): Json {
  const isWrapped = typeof value === "object" && value && Object.keys(value).sort().join() === "type,value";
  return isWrapped ? Reflect.get(value, "value") : value;
}

function unwrapped(attributes: JsonObject | undefined): JsonObject | undefined {
  return (
    attributes && Object.fromEntries(Object.entries(attributes).map(([name, value]) => [name, withoutType(value)]))
  );
}

function unchanged(address: string, mode: string, type: string, values: JsonObject | undefined): ResourceChange {
  const nothing = { previousAddress: undefined, reason: undefined, afterUnknown: undefined, replacePaths: [] };
  const same = { actions: ["no-op"], before: values, after: values, isDeposed: false, isImporting: false };
  return { address, mode, type, ...nothing, ...same };
}

/**
 * By address, every resource and data source of a plan, also one that the refresh dropped and that nothing brings back.
 * No plan records what a data source gave before, and a destroy plan records no drift, so those come from `state`.
 */
export function historiesOf(plan: Plan, state?: State): Map<string, ResourceHistory> {
  const current = (changes: readonly ResourceChange[]): [string, ResourceChange][] =>
    changes.filter(({ isDeposed }) => !isDeposed).map((change) => [change.address, change]);
  const drifts = new Map(current(plan.drift));
  const changes = new Map([
    ...current([...plan.data].map(([address, values]) => unchanged(address, "data", "", values))),
    ...current([...drifts].map(([address, { mode, type, after }]) => unchanged(address, mode, type, after))),
    ...current(plan.changes),
  ]);
  const inState = new Map(state?.instances.map(({ address, attributes }) => [address, attributes]));
  const moved = plan.changes.filter(({ previousAddress }) => previousAddress);
  const lacksDrift = isDestroyPlan(plan);
  const storedOf = ({ address, previousAddress = address, mode, before }: ResourceChange): JsonObject | undefined => {
    if (mode === "data") return unwrapped(inState.get(address) ?? inState.get(addressInState(address, moved)));
    return drifts.get(address)?.before ?? (lacksDrift ? inState.get(previousAddress) : undefined) ?? before;
  };
  return new Map([...changes].map(([address, change]) => [address, { change, stored: storedOf(change) }]));
}

/** The managed resources of the state that a plan started from, as far as the plan tells. It does not tell aliases. */
export function stateBehind(histories: ReadonlyMap<string, ResourceHistory>): State {
  const instances = [...histories.values()].flatMap(({ change, stored: attributes }) => {
    if (!attributes || change.mode !== "managed") return [];
    const address = change.previousAddress ?? change.address;
    const { module, ...resource } = parseAddress(address);
    const provider = { source: change.provider?.split("/").slice(-2).join("/") ?? "", module: "", text: "" };
    const tainted = change.reason === "replace_because_tainted";
    return { ...resource, address, module: formatModule(module), provider, attributes, tainted, sensitive: [] };
  });
  return { lineage: "", serial: 0, instances };
}

/** What a plan does to one guest. */
export interface PlannedGuest {
  readonly address: string;
  readonly provider: Provider;
  readonly type: GuestType;
  readonly action: Action;
  readonly change: ResourceChange;
  readonly history: ResourceHistory;
  /** As the refresh found it. */
  readonly found: StoredGuest | undefined;
  /** As state had it before the refresh. */
  readonly stored: StoredGuest | undefined;
  /** Each is undefined if it is known only after apply. */
  readonly planned: {
    readonly vmid?: number;
    readonly node?: string;
    readonly name?: string;
    readonly isTemplate: boolean;
  };
}

/** Every guest in a plan. A deposed one, left by a replacement that failed, shares its address with its successor. */
export function guestsIn(
  plan: Plan,
  histories: ReadonlyMap<string, ResourceHistory> = historiesOf(plan),
): PlannedGuest[] {
  const deposed = plan.changes
    .filter(({ isDeposed }) => isDeposed)
    .map((change) => {
      const drift = plan.drift.find((each) => each.isDeposed && each.before?.id === change.before?.id);
      return { change, stored: drift?.before ?? change.before };
    });
  return [...histories.values(), ...deposed].flatMap((history) => {
    const { change } = history;
    const provider = change.mode === "managed" ? providerOf(change.type) : undefined;
    const type = provider?.guestTypes.get(change.type);
    if (!provider || !type) return [];
    const [found, stored] = [change.before, history.stored].map((attributes) => attributes && type.read(attributes));
    const [{ address }, action, planned] = [change, actionOf(change), plannedOf(type, change.after)];
    return { address, provider, type, action, change, history, found, stored, planned };
  });
}

function plannedOf(type: GuestType, after: JsonObject | undefined): PlannedGuest["planned"] {
  const textAt = (path: string): string | undefined => {
    const value = valueAt(after, path);
    return typeof value === "string" && value !== "" ? value : undefined;
  };
  // 0 and -1 ask the provider to choose.
  const vmid = Number(valueAt(after, type.vmidArgument));
  return {
    vmid: vmid > 0 ? vmid : undefined,
    node: type.nodeArguments.map(textAt).find(Boolean),
    name: textAt(type.nameArgument),
    isTemplate: type.templateArgument !== undefined && valueAt(after, type.templateArgument) === true,
  };
}
