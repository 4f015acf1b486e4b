// The resources that got new addresses together with a guest, such as its HA resource or its password.

import { isDeepStrictEqual } from "node:util";
import { withoutInstance } from "../../drift/nodes/configured.ts";
import { META_ARGUMENT } from "../../hcl/block.ts";
import type { Instance } from "../../hcl/configuration/instance.ts";
import { findUnknown, toPlain } from "../../hcl/values.ts";
import type { Project } from "../../project/project.ts";
import { withStoredValues } from "../../project/stored-values.ts";
import { withoutType } from "../../providers/planned.ts";
import { guestTypeOf, haTypeOf } from "../../providers/registry.ts";
import { groupBy } from "../../support/collections.ts";
import { formatModule, parseAddress, withoutKeys } from "../../terraform/address.ts";
import { valueAt } from "../../terraform/attribute-path.ts";
import type { StateInstance } from "../../terraform/state.ts";
import type { StateDocument } from "../../terraform/state-document.ts";
import { envelopeOf } from "../entry-changes.ts";
import type { EntryMove } from "./moves.ts";

/** The keys of an address, outermost first. */
export function keysOf(address: string): string {
  const { module, key } = parseAddress(address);
  return JSON.stringify([...module.map((step) => step.key), key].filter((each) => each !== undefined));
}

const moduleOf = (address: string): string => formatModule(parseAddress(address).module);

/** A provider converts `8` and `"8"` to its own type. */
function asText(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value ?? null, (_, each) => (typeof each === "object" ? each : String(each))));
}

/** Undefined if the block has no argument that can be compared with state. */
function agrees(block: Instance | undefined, { attributes }: StateInstance): boolean | undefined {
  const results = [...(block?.arguments() ?? [])].flatMap(([path, value]) => {
    if (META_ARGUMENT.test(path) || path.endsWith("]") || findUnknown(value) || value.kind === "null") return [];
    return isDeepStrictEqual(asText(toPlain(value)), asText(withoutType(valueAt(attributes, path) ?? null)));
  });
  return results.length > 0 ? results.every(Boolean) : undefined;
}

class Companions {
  /** Evaluated as if the guests had their new addresses already. */
  private readonly instances: ReadonlyMap<string, Instance>;
  private readonly byKeys: Map<string, Instance[]>;
  private readonly occupants: Map<string | undefined, StateInstance>;

  constructor(
    private readonly project: Project,
    private readonly document: StateDocument,
    guests: readonly EntryMove[],
  ) {
    const { files, configuration, state } = project;
    const stored = state?.instances ?? [];
    const moved = guests.map(({ entry, to }) => ({ ...entry, address: to }));
    this.instances = withStoredValues({
      files,
      configuration,
      state: state && { ...state, instances: [...stored, ...moved] },
    }).instances;
    const resources = [...configuration.instances.values()].filter(({ resourceType }) => resourceType);
    this.byKeys = groupBy(resources, ({ resourceType, address }) => resourceType + keysOf(address));
    this.occupants = new Map(stored.map((entry) => [project.instanceOf(entry.address)?.address, entry]));
  }

  /** The addresses that the entry may have got through this move of a guest. */
  destinations(entry: StateInstance, { entry: guest, to }: EntryMove): string[] {
    const own = this.project.instanceOf(entry.address)?.address;
    const [oldModule, newModule] = [guest.module, moduleOf(to)];
    const withModule = entry.address.replace(`${oldModule}.`, () => (newModule ? `${newModule}.` : ""));
    const isInModule = !!oldModule && oldModule !== newModule && entry.module === oldModule;
    if (isInModule && this.instances.has(withModule) && (!own || withoutKeys(own) === withoutKeys(withModule)))
      return [withModule];
    if (keysOf(entry.address) !== keysOf(guest.address)) return [];
    const isTied = this.dependsOn(entry, guest) || this.dependsOn(guest, entry) || namesGuest(entry, guest);
    const fitting = (this.byKeys.get(entry.type + keysOf(to)) ?? []).filter(({ address }) => {
      const [occupant, agreement] = [this.occupants.get(address), agrees(this.instances.get(address), entry)];
      if (address === own || ![entry.module, newModule].includes(moduleOf(address))) return false;
      if (own || occupant) {
        // Only within its block, as when a list has shifted.
        if (withoutKeys(address) !== withoutKeys(own ?? entry.address) || agreement === false) return false;
        return isTied || (!!agreement && agrees(own ? this.instances.get(own) : undefined, entry) !== true);
      }
      const keepsName = parseAddress(address).name === entry.name;
      return isTied ? keepsName || agreement !== false : !!agreement && keysOf(to) !== keysOf(guest.address);
    });
    const namesakes = fitting.filter(({ address }) => parseAddress(address).name === entry.name);
    return (namesakes.length > 0 ? namesakes : fitting).map(({ address }) => address);
  }

  private dependsOn(dependent: StateInstance, { address }: StateInstance): boolean {
    const { dependencies } = envelopeOf(this.document, dependent);
    return Array.isArray(dependencies) && dependencies.includes(withoutKeys(address));
  }
}

function namesGuest({ type, attributes }: StateInstance, guest: StateInstance): boolean {
  const named = attributes[haTypeOf(type)?.guestArgument ?? ""];
  return (
    typeof named === "string" && Number(named.split(":")[1]) === guestTypeOf(guest.type)?.read(guest.attributes)?.vmid
  );
}

/** Each has one destination, which no other has. The rest are left to the plan. */
export function findCompanions(project: Project, document: StateDocument, guests: readonly EntryMove[]): EntryMove[] {
  const others = (project.state?.instances ?? []).filter(
    ({ mode, type, address }) =>
      mode === "managed" &&
      !guestTypeOf(type) &&
      (project.instanceOf(address) || withoutInstance(address, project.configuration).kind === "absent"),
  );
  if (guests.length === 0 || others.length === 0) return [];
  const companions = new Companions(project, document, guests);
  const byKeys = groupBy(guests, ({ entry }) => keysOf(entry.address));
  const byModule = groupBy(guests, ({ entry }) => entry.module || undefined);
  const moves = others.flatMap((entry) => {
    const near = [...(byKeys.get(keysOf(entry.address)) ?? []), ...(byModule.get(entry.module) ?? [])];
    const found = new Map(near.flatMap((guest) => companions.destinations(entry, guest).map((to) => [to, guest.to])));
    return found.size === 1 ? [...found].map(([to, guest]) => ({ entry, to, evidence: `it moved with ${guest}` })) : [];
  });
  return [...groupBy(moves, ({ to }) => to).values()].filter((rivals) => rivals.length === 1).flat();
}
