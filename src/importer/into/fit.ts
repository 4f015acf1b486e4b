// Fills new entries in until they give their guests. It edits nothing else, so one proof at the end covers it all.

import { placesOn } from "../../hcl/origins.ts";
import type { Plain } from "../../hcl/values.ts";
import type { GuestBlock } from "../../project/guests.ts";
import type { LiveGuest } from "../../providers/compare.ts";
import type { Version } from "../../providers/version.ts";
import type { Element } from "../../rewrite/blocks/elements.ts";
import { draftOf } from "../../rewrite/draft.ts";
import { ingredientsOf } from "../../rewrite/inverse/assignment.ts";
import type { CandidateEdit } from "../../rewrite/place-edits.ts";
import { encloses } from "../../rewrite/ranking.ts";
import { unprovedEdits } from "../../rewrite/reshape.ts";
import { withRoute } from "../../rewrite/ways.ts";
import { type Entry, type Extension, type Inventory, plainOf } from "./inventory.ts";
import { type Comparison, compareWithGuest, type Misfit } from "./misfits.ts";

/** An entry for a guest. */
export interface NewEntry extends Element {
  readonly live: LiveGuest;
}

/** How well an entry gives its guest. */
export interface Fit extends Comparison {
  readonly block: GuestBlock;
  readonly entry: Entry;
}

export function fitsOf(
  inventory: Inventory,
  version: Version,
  entries: readonly NewEntry[],
  extension: Extension | undefined,
): (Fit | undefined)[] {
  const blocks =
    extension &&
    inventory.guestsOf(
      extension.configuration,
      entries.map(({ key }) => key),
    );
  return entries.map(({ live }, index) => {
    const [[block, ...more] = [], entry] = [blocks?.[index], extension?.entries[index]];
    const isOwn = block?.type.kind === live.guest.type && more.length === 0;
    return isOwn && entry ? { ...compareWithGuest(block, version, live), block, entry } : undefined;
  });
}

function identityOf({ name, edit }: Misfit): string {
  return `${name} ${edit?.kind}`;
}

interface Step extends CandidateEdit {
  readonly misfit: Misfit;
}

/** The first edit inside the entry that has not been tried. Blocks go before they come, as their positions count. */
function nextStep(inventory: Inventory, { misfits, block, entry }: Fit, tried: Set<string>): Step | undefined {
  const isRemoval = ({ edit }: Misfit): boolean => edit?.kind === "remove";
  for (const misfit of [...misfits.filter(isRemoval).reverse(), ...misfits.filter((each) => !isRemoval(each))]) {
    const all = misfit.edit ? unprovedEdits(block.instance, misfit.edit, inventory.context.unitDirectory) : [];
    for (const [index, edit] of all
      .filter(
        ({ at, edits }) =>
          encloses(entry.at, at) && edits.every(({ file, start }) => encloses(entry.at, { file, start, end: start })),
      )
      .entries()) {
      const name = `${identityOf(misfit)} ${index}`;
      if (!tried.has(name) && tried.add(name)) return { ...edit, misfit };
    }
  }
  return undefined;
}

/** A value must not undo another that shares its attribute. A new block brings arguments that have yet to be set. */
function isProgress({ misfit }: Step, before: Fit, after: Fit): boolean {
  if (after.misfits.some((each) => identityOf(each) === identityOf(misfit))) return false;
  const known = new Set(before.misfits.map(({ name }) => name));
  return misfit.edit?.kind !== "set" || after.misfits.every(({ name }) => known.has(name));
}

/** All entries take a step in each round, so the rounds do not grow with the guests. */
export function fitEntries(inventory: Inventory, version: Version, seeds: readonly NewEntry[]): NewEntry[] {
  const tried = seeds.map(() => new Set<string>());
  for (let entries = [...seeds]; ; ) {
    const extension = inventory.extended(entries);
    const fits = fitsOf(inventory, version, entries, extension);
    const steps = fits.map((fit, index) => fit && nextStep(inventory, fit, tried[index] as Set<string>));
    if (!extension || !steps.some(Boolean)) return entries;
    const draft = draftOf(
      extension.draft.files,
      steps.flatMap((step) => step?.edits ?? []),
    );
    const results = fitsOf(inventory, version, entries, draft && inventory.read(draft, entries.length));
    entries = entries.map((entry, index) => {
      const [step, before, after] = [steps[index], fits[index], results[index]];
      return step && before && after && isProgress(step, before, after)
        ? { ...entry, value: plainOf(after.entry) }
        : entry;
    });
  }
}

/** The attributes of an entry that no argument which the cluster bears out is made from. */
export function unconfirmedIn({ entry, block, confirmed }: Fit, members: Readonly<Record<string, Plain>>): string[] {
  const values = confirmed.flatMap((path) => block.instance.arguments().get(path) ?? []);
  const places = values.flatMap((value) => ingredientsOf(value)).flatMap((each) => placesOn(withRoute(each).trail));
  return Object.keys(members).filter((name) => {
    const member = entry.value.kind === "map" ? entry.value.entries.get(name) : undefined;
    const at = placesOn(member?.trail).findLast((place) => encloses(entry.at, place));
    return !!at && !places.some((place) => encloses(at, place));
  });
}
