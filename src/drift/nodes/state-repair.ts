import { isDeepStrictEqual } from "node:util";
import type { StateChange } from "../../changes/change-set.ts";
import type { Project } from "../../project/project.ts";
import { providerOf } from "../../providers/registry.ts";
import { groupBy } from "../../support/collections.ts";
import type { JsonObject, StateInstance } from "../../terraform/state.ts";
import type { Drift } from "./assess.ts";

export type SetAttribute = Extract<StateChange, { kind: "set" }>;

export function setAttributes({ address, attributes }: StateInstance, wanted: JsonObject): SetAttribute[] {
  return Object.entries(wanted)
    .filter(([name, value]) => !isDeepStrictEqual(attributes[name], value))
    .map(([name, value]) => ({ kind: "set", address, path: [name], expected: attributes[name], value }));
}

/** The part of a guest's id that no move changes, within one provider block. */
function identityOf({ provider }: StateInstance, id: unknown): string {
  return `${provider.text} ${String(id).replace(/^[^/]*/, "")}`;
}

/** Gives the state changes that put a guest, and every resource that stores its id, on the node where it is. */
export function stateRepairer(project: Project): (drift: Drift, choices: readonly string[]) => SetAttribute[] {
  const holders = (project.state?.instances ?? []).flatMap((state) => {
    const attribute = state.mode === "managed" && providerOf(state.type)?.idHolders.get(state.type);
    // An id that is written out stays as it is, and the plan compares state with that.
    const followsGuest = attribute && project.instanceOf(state.address)?.argument(attribute)?.kind !== "string";
    return followsGuest ? [{ state, attribute }] : [];
  });
  const byGuest = groupBy(holders, ({ state, attribute }) => identityOf(state, state.attributes[attribute]));
  return ({ guest: { type, state }, live }, choices) => {
    const wanted = live ? type.attributesOn(live.node, state.attributes, choices) : {};
    const { id } = wanted;
    const holding = (id && byGuest.get(identityOf(state, id))) || [];
    return [
      ...setAttributes(state, wanted),
      ...holding.flatMap((holder) => setAttributes(holder.state, { [holder.attribute]: id ?? null })),
    ];
  };
}
