import { describeGuests } from "../project/matching.ts";
import type { Cluster, Guest } from "../pve/cluster.ts";
import { isOnline } from "../pve/cluster.ts";
import { UserError } from "../support/errors.ts";
import { namesLost } from "./existing.ts";

/** A guest must meet every one of these that is set, `preferNode` apart. */
export interface Search {
  readonly vmid?: number;
  readonly name?: string;
  readonly tag?: string;
  readonly template?: boolean;
  readonly preferNode?: string;
}

/** The one best match. One on a dead node or between two is still an answer, or no plan would work meanwhile. */
export function locateGuest(search: Search, cluster: Cluster): Guest {
  const guests = [...cluster.guests.values()];
  const matches = preferring(
    guests.filter((guest) => meets(guest, search)),
    [
      (guest) => search.template === undefined || guest.template !== undefined,
      (guest) => isOnline(cluster, guest.node),
      (guest) => guest.node === search.preferNode,
    ],
  );
  const [match] = matches;
  if (!match) throw noMatch(search, guests);
  if (matches.length > 1) {
    throw new UserError(
      `${matches.length} guests match ${describe(search)} equally well: ${describeGuests(matches)}`,
      "Tell them apart with vmid, tag, template or prefer_node.",
    );
  }
  return match;
}

/** A dead node's guests lose their name and whether they are templates, so what is unknown does not rule one out. */
function meets(guest: Guest, { vmid, name, tag, template }: Search): boolean {
  const isNamed = guest.name === undefined && vmid !== undefined ? true : guest.name === name;
  return (
    (vmid === undefined || guest.vmid === vmid) &&
    (name === undefined || isNamed) &&
    (tag === undefined || guest.tags.some((own) => own.toLowerCase() === tag.toLowerCase())) &&
    (template === undefined || (guest.template ?? template) === template)
  );
}

/** Narrows by each preference in turn, unless that would leave nothing. */
function preferring(guests: readonly Guest[], preferences: readonly ((guest: Guest) => boolean)[]): readonly Guest[] {
  return preferences.reduce((rest, isPreferred) => (rest.some(isPreferred) ? rest.filter(isPreferred) : rest), guests);
}

function noMatch(search: Search, guests: readonly Guest[]): UserError {
  const problem = `no guest matches ${describe(search)}`;
  const otherKind = guests.filter((guest) => meets(guest, { ...search, template: undefined }));
  if (otherKind.length > 0) {
    const kind = search.template ? "not a template" : "a template";
    return new UserError(`${problem}; ${kind}: ${describeGuests(otherKind)}`, "Correct template, or leave it out.");
  }
  const nameless = guests.filter((guest) => guest.name === undefined && meets(guest, { ...search, name: undefined }));
  if (nameless.length > 0) {
    return new UserError(`${problem}, but ${namesLost(nameless)}`, "Locate it by vmid, which outlives its node.");
  }
  return new UserError(problem, "Check the spelling, and that the credentials have VM.Audit on it.");
}

function describe({ vmid, name, tag, template }: Search): string {
  const given = Object.entries({ vmid, name, tag, template }).filter(([, value]) => value !== undefined);
  return given.map(([key, value]) => `${key} = ${value}`).join(", ");
}
