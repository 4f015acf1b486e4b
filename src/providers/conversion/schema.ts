// What a conversion from one provider to another must say. `importer/convert/` does the rest.
import type { Span } from "../../hcl/source.ts";
import type { Guest } from "../../pve/cluster.ts";
import type { JsonObject } from "../../terraform/state.ts";
import type { Provider } from "../schema.ts";
import type { Settings } from "../settings.ts";
import type { Version } from "../version.ts";
import type { Draft, Given, GivenArgument, Origin } from "./blocks.ts";
import type { Term } from "./terms.ts";

export interface Conversion {
  readonly from: Provider;
  readonly to: Provider;
  /** The first version of `to` that accepts all that is written. */
  readonly oldest: string;
  /** The version of `from` that `init` chooses for these constraints, where none is exact. */
  versionFor(constraints: readonly string[]): string;
  /** Whether a resource type belongs to either provider, or to a fork. */
  isOwnType(type: string): boolean;
  readonly types: ReadonlyMap<string, TypeConversion>;
  /** What to do about a type that has no conversion. */
  adviceFor(type: string): string;
  providerBlock(given: Given, draft: Draft, context: BlockContext): void;
  /** Sentences on the environment variables to change. */
  readonly environment: readonly string[];
  /** For a resource that is no guest: the attributes by which a refresh finds it, from its arguments. */
  identityOf(type: string, attributes: JsonObject): JsonObject | undefined;
  /** The data source that finds templates by name. */
  lookupFor(kind: Guest["type"]): TemplateLookup;
}

export interface TemplateLookup {
  readonly type: string;
  readonly name: string;
  readonly body: readonly string[];
  /** The expression that gives the templates by name. */
  byName(address: string): string;
  /** What the data source reads from a cluster with these guests. */
  read(guests: readonly Guest[]): JsonObject;
}

export interface TypeConversion {
  readonly type: string;
  /** What it manages on the cluster is another thing afterwards, so an entry of state cannot be handed over. */
  readonly isMadeAnew?: boolean;
  convert(given: Given, draft: Draft, context: BlockContext): void;
  /** The expression that gives what `resource.attribute` gave. */
  read(attribute: string, resource: string, given: Given, versions: Versions): Reading | undefined;
  /** The paths that stand for this one in `ignore_changes`. Undefined if that is not known. */
  ignored(path: readonly (string | number)[], versions: Versions): readonly string[] | undefined;
}

export interface Reading {
  readonly text: string;
  /** The reference is refused in these words, unless a conversion takes it with `linked`. */
  readonly onlyLinked?: { readonly problem: string; readonly advice: string };
  /** For a list of blocks: how to read each attribute of one of them, and the list that has them now. */
  readonly blocks?: { readonly list: string; readonly attributes: Readonly<Record<string, (block: string) => string>> };
}

/** An instance of another converted resource. */
export interface Linked {
  readonly given: Given;
  readonly resource: string;
  /** The same instance of one of its parts. */
  part(suffix: string): string;
}

export interface Versions {
  readonly from: Version;
  readonly to: Version;
}

export interface BlockContext {
  readonly versions: Versions;
  /** The configs of this block's guests. There are none without a cluster. */
  readonly live: readonly Settings[];
  refuse(at: Span, problem: string, advice: string): void;
  /** For what is converted, but no longer behaves quite as it did. */
  warn(at: Span, message: string): void;
  /** Adds a path to `ignore_changes`. */
  ignore(path: string): void;
  /** The expression for the template of this name, which has the attributes of the lookup. */
  template(kind: Guest["type"], name: Term): string;
  /** A resource beside this one, with an instance for each of its own for which `condition` holds. */
  companion(type: string, origins: readonly Origin[], condition?: string): Draft;
  /** A further resource of the same type and with the same instances, where one block becomes several. */
  part(suffix: string): Draft;
  /** The instance, if the argument is nothing but a reference to it that is `onlyLinked`. */
  linked(argument: GivenArgument): Linked | undefined;
  /** Replaces the resource when this value changes. */
  replaceOn(term: Term, origin: Origin): void;
  /** The converted resource, as its companion refers to it. */
  readonly self: string;
}
