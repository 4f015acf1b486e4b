import type { Guest } from "../../pve/cluster.ts";
import type { HaMembership } from "../../pve/guest-config.ts";
import type { JsonObject } from "../../terraform/state.ts";
import type { Version } from "../version.ts";
import type { Defaults, Fields } from "./fields.ts";
import type { Settings } from "./settings.ts";

/** One guest while it is being described. */
export interface Draft {
  readonly guest: Guest;
  readonly config: Settings;
  readonly version: Version;
  /** Whether state will start from the block's own arguments, and not from an `import` block. */
  readonly writesStateDirectly: boolean;
  readonly ha: HaMembership | undefined;
  /** To add to: the paths that the provider can never read back as the block gives them. */
  readonly ignored: string[];
  /** To add to: what the block leaves out, beside the settings that were not read. */
  readonly omitted: string[];
}

/** What it takes to put a guest of one resource type into state. */
export interface ImportType {
  readonly defaults: Defaults;
  /** The attributes by which a refresh finds the guest. */
  identity(guest: Guest): JsonObject;
  /** The paths of arguments that a refresh cannot supply, and whose absence from state replaces the guest. */
  readonly creationOnly: RegExp;
  /** The node argument that takes a list. */
  readonly nodeList?: string;
  /** Corrects attributes that were copied from a block, where a refresh would trip over them. */
  fit?(attributes: JsonObject, config: Settings): JsonObject;
}

/** A resource type for which blocks can be written. */
export interface WritableType extends ImportType {
  readonly name: string;
  /** The first version that has each argument, by its path without indexes. */
  readonly since: Readonly<Record<string, string>>;
  /** The first version for which blocks are written. */
  readonly oldest: string;
  /** Whether the provider reads the config that is in force, without pending changes. */
  readonly readsCurrent?: boolean;
  describe(draft: Draft): Fields;
}

export interface Importer {
  readonly source: string;
  /** The version that a new root module is given. */
  readonly recommended: { readonly version: string; readonly constraint: string };
  readonly writes: Readonly<Record<Guest["type"], WritableType>>;
  readonly types: ReadonlyMap<string, ImportType>;
  /** The id for an `import` block. Undefined where applying such a block would write to the cluster. */
  importId(guest: Guest, version: Version): string | undefined;
  /** What the first apply after an `import` block sets in state, without a request to the cluster. */
  readonly settledByApply?: RegExp;
  providerBlock(endpoint: string, insecure: boolean): Fields;
  /** The provider's arguments for a run that only reads. */
  readingArguments(version: Version): Fields;
  /** What a guest's first later update does that no plan shows. */
  surprises?(type: string, config: Settings): { readonly message: string; readonly nextStep: string } | undefined;
}
