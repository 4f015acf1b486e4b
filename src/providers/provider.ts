import type { Guest } from "../pve/cluster.ts";
import type { JsonObject } from "../terraform/state.ts";
import type { Version } from "./version.ts";

export interface Provider {
  readonly name: "bpg" | "telmate";
  /** By resource type. Forks keep these names, so a type tells the provider better than its source does. */
  readonly guestTypes: ReadonlyMap<string, GuestType>;
  /** Resources that put a file on one node's storage. */
  readonly fileTypes: ReadonlyMap<string, FileType>;
  /** Resources that store a guest's `id`, and the attribute that holds it. */
  readonly idHolders: ReadonlyMap<string, string>;
  /** Resources that put a guest under HA. */
  readonly haTypes: ReadonlyMap<string, HaType>;
  /** Every other type that it has. None holds a guest or a guest's volume. */
  readonly otherTypes: ReadonlySet<string>;
  /** A version that the shape of one resource's state proves or suggests. */
  versionFromState(type: string, attributes: JsonObject): string | undefined;
  skipsVerificationByDefault(version: Version): boolean;
}

/** A guest as state describes it. */
export interface StoredGuest {
  readonly vmid: number;
  /** The node that the next plan starts from. */
  readonly node: string;
  readonly name?: string | undefined;
  /** Both in lower case. */
  readonly uuid?: string | undefined;
  readonly macs: readonly string[];
}

/** What the next plan does about a guest's node. */
export type Forecast =
  | "nothing"
  /** An update in place that only corrects the state. */
  | "update"
  | "migrate"
  /** The plan succeeds, and the apply then fails. */
  | "migrate-node-down"
  /** An update in place that moves nothing, and so comes back in every plan. */
  | "stuck"
  | "replace"
  /** The provider does not find the guest, forgets it and creates another. */
  | "duplicate"
  | "create"
  | "destroy"
  | "fail-node-down"
  | "fail-to-move"
  | "unknown";

export interface Situation {
  readonly version: Version;
  readonly stored: string;
  readonly live: string;
  /** Whether the configuration accepts a node, by naming it or by ignoring the argument. */
  accepts(node: string): boolean;
  isOnline(node: string): boolean;
  isTrue(argument: string): boolean;
}

/** A file that a guest needs from a storage. */
export interface VolumeUse {
  readonly volume: string;
  readonly neededTo: "start" | "rebuild";
}

/** Paths, such as `clone[0].vm_id`. */
export interface CloneArguments {
  readonly vmid?: string;
  readonly name?: string;
  readonly node?: string;
  /** Where the provider looks for the source, unless `node` is set. */
  readonly looksOn: "cluster" | "own-node";
}

export interface HaType {
  /** Its value is such as `vm:101`. */
  readonly guestArgument: string;
  /** `started` by default; with `ignored`, HA leaves the guest alone. */
  readonly stateArgument: string;
}

export interface GuestType {
  readonly kind: Guest["type"];
  /** The arguments that can name the node; a block sets one of them. */
  readonly nodeArguments: readonly string[];
  /** Computed attributes that change when the guest moves. */
  readonly nodeOutputs: readonly string[];
  readonly vmidArgument: string;
  /** As a path, such as `initialization[0].hostname`. */
  readonly nameArgument: string;
  /** Set to true, it makes the guest a template. */
  readonly templateArgument?: string;
  /** The paths of arguments that take a file's id and replace the guest when it changes. */
  readonly replacingFileArguments?: RegExp;
  /** The top-level arguments and blocks that hold disks. */
  readonly diskArguments: readonly string[];
  /** The paths, without indexes, of the arguments beside its disks' that name a storage for a new guest. */
  readonly storageArguments?: RegExp;
  /** The paths of arguments that a refresh cannot supply, and whose absence from state replaces the guest. */
  readonly creationOnly: RegExp;
  /** Older versions take a guest with the new one's name for their own, stop it and overwrite its config. */
  readonly takesOverNamesakeBefore?: string;
  /** How a block names what it is a clone of. */
  clone?(version: Version): CloneArguments;
  /** Undefined if the VMID or the node is missing. */
  read(attributes: JsonObject): StoredGuest | undefined;
  /** The attributes that hold the node, as they should be for a guest on `node` whose block allows `choices`. */
  attributesOn(node: string, attributes: JsonObject, choices: readonly string[]): JsonObject;
  /** For a guest that exists, on a node that is online. */
  forecast(situation: Situation): Forecast;
  volumes(attributes: JsonObject): VolumeUse[];
  /** The VMID of a clone source that the provider looks for on the guest's own node alone. */
  localCloneSource(attributes: JsonObject, version: Version): number | undefined;
}

export interface StoredFile {
  readonly node: string;
  readonly storage: string;
}

export interface FileType {
  readonly nodeArgument: string;
  /** What a plan does while the file's node is down. */
  readonly whenNodeIsDown: "fails" | "recreates";
  /** Set to false, it keeps the provider from replacing the file when its size differs upstream. */
  readonly refetchArgument?: string;
  read(attributes: JsonObject): StoredFile | undefined;
}
