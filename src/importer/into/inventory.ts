// The written collection behind a block's `for_each`, and the configuration with more entries in it.
import type { Configuration } from "../../hcl/configuration/configuration.ts";
import type { Module } from "../../hcl/configuration/module.ts";
import { type Place, placesOn } from "../../hcl/origins.ts";
import type { Span } from "../../hcl/source.ts";
import type { Block, Expression } from "../../hcl/syntax/ast.ts";
import { childrenOf, type Plain, type Value } from "../../hcl/values.ts";
import { type GuestBlock, guestBlocks } from "../../project/guests.ts";
import { collectionsBehind } from "../../rewrite/blocks/arguments.ts";
import { addElements, isCollection } from "../../rewrite/blocks/collections.ts";
import type { Element } from "../../rewrite/blocks/elements.ts";
import { type EditContext, evaluateDeployment } from "../../rewrite/context.ts";
import { type Draft, draftOf } from "../../rewrite/draft.ts";
import { spelledOut } from "../../rewrite/inverse/enclosing.ts";
import { encloses } from "../../rewrite/ranking.ts";
import { ifPossible, UserError } from "../../support/errors.ts";
import { didYouMean, nearest } from "../../support/nearest.ts";
import { listed } from "../../support/text.ts";
import { covers, formatKey, parseTarget } from "../../terraform/address.ts";

interface RepeatedBlock {
  readonly module: Module;
  readonly name: string;
  readonly block: Block;
  readonly forEach: Expression;
}

function repeatedBlocks({ modules }: Configuration): Map<string, RepeatedBlock> {
  const found = modules.flatMap((module) =>
    [...module.definition.blocks].flatMap(([name, block]) => {
      const forEach = /^(resource|module)$/.test(block.type) && block.body.attributes.get("for_each")?.value;
      return forEach ? [[module.prefix + name, { module, name, block, forEach }] as const] : [];
    }),
  );
  return new Map(found);
}

/** A collection as it evaluates, and one of the places where its members are written. */
interface Source {
  readonly collection: Value;
  readonly place: Place;
}

function sourcesOf({ forEach, module }: RepeatedBlock): Source[] {
  return collectionsBehind(forEach, module.scope, module).flatMap((collection) =>
    placesOn(collection.trail).flatMap((place) => (isCollection(place) ? { collection, place } : [])),
  );
}

/** A member of the collection. `name` is its key in a map. */
export interface Entry {
  readonly name: string | undefined;
  readonly value: Value;
  readonly at: Span;
}

/** In the order in which they are written. */
function entriesOf({ collection, place }: Source): Entry[] {
  const names = collection.kind === "map" ? [...collection.entries.keys()] : [];
  return childrenOf(collection)
    .flatMap((value, index) => {
      const at = placesOn(value.trail).find((each) => each !== place && encloses(place, each));
      return at ? { name: names[index], value, at } : [];
    })
    .sort((a, b) => a.at.start - b.at.start);
}

/** The configuration with new entries. */
export interface Extension {
  readonly draft: Draft;
  readonly configuration: Configuration;
  /** The new ones, in the order in which they were given. */
  readonly entries: readonly Entry[];
}

/** One place to which the entries of a block can be added. */
export class Inventory {
  readonly entries: readonly Entry[];
  /** Those of the block's instances. */
  readonly keys: readonly string[];
  readonly at: Place;

  private constructor(
    readonly context: EditContext,
    readonly address: string,
    block: RepeatedBlock,
    private readonly index: number,
  ) {
    const source = sourcesOf(block)[index] as Source;
    this.at = source.place;
    this.entries = entriesOf(source);
    this.keys = block.module.expansion(block.name, block.block).instances.map(({ key }) => String(key));
  }

  /** The places behind the `for_each` of a block, the likeliest first. */
  static behind(context: EditContext, address: string): Inventory[] {
    parseTarget(address);
    const blocks = repeatedBlocks(context.configuration);
    const block = blocks.get(address);
    if (!block) {
      const guests = guestBlocks(context.configuration);
      const others = [...blocks.keys()].filter((each) => guests.some(({ instance }) => covers(each, instance.address)));
      throw new UserError(`${address} is not a resource or a module call with for_each`, [
        didYouMean(nearest(address, others)),
        others.length > 0 ? `Those with guests are ${listed(others, 5)}.` : "Leave out --into to have a block written.",
      ]);
    }
    const all = sourcesOf(block).map((_, index) => new Inventory(context, address, block, index));
    const usable = all.filter(({ at }) => !context.protects(at.file));
    if (usable.length > 0) return usable.sort((a, b) => b.entries.length - a.entries.length);
    const reason =
      (all[0] && context.protects(all[0].at.file)) ??
      "its for_each is not taken from a map or a list that is written out";
    throw new UserError(
      `${address} cannot be given an entry, because ${reason}`,
      "Pass the variable files that a plan gets. Or add the entry by hand, and attach the guest with --vmid and --to.",
      { at: block.forEach },
    );
  }

  addressOf(key: string): string {
    return this.address + formatKey(key);
  }

  /** Undefined if the result cannot be written or read. */
  extended(elements: readonly Element[]): Extension | undefined {
    const edits = addElements(this.at, this.entries.length === 0, elements);
    const draft = edits && draftOf(this.context.files, edits);
    return draft && this.read(draft, elements.length);
  }

  /** @param count How many new entries the draft has. */
  read(draft: Draft, count: number): Extension | undefined {
    const configuration = ifPossible(() => evaluateDeployment(draft.files, this.context.deployment));
    const block = configuration && repeatedBlocks(configuration).get(this.address);
    const source = block && sourcesOf(block)[this.index];
    const entries = source ? entriesOf(source).slice(this.entries.length) : [];
    return configuration && entries.length === count ? { draft, configuration, entries } : undefined;
  }

  /** The guests that each of these keys gives. */
  guestsOf(configuration: Configuration, keys: readonly string[]): GuestBlock[][] {
    const own = guestBlocks(configuration).filter(({ instance }) => covers(this.address, instance.address));
    return keys
      .map((key) => this.addressOf(key))
      .map((start) => own.filter(({ instance }) => covers(start, instance.address)));
  }
}

export function plainOf({ value }: Entry): Plain {
  return spelledOut(value);
}
