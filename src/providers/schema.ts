// The shape of a provider's description. Each provider's folder fills it in, and all of tfpx reads it.
import type { Fields } from "../hcl/block.ts";
import type { Guest } from "../pve/cluster.ts";
import type { Drive } from "../pve/drives.ts";
import type { HaMembership } from "../pve/guest-config.ts";
import type { GuestDisks } from "../pve/guest-disks.ts";
import type { Diagnostic } from "../support/diagnostic.ts";
import type { AttributePath } from "../terraform/attribute-path.ts";
import type { Json, JsonObject } from "../terraform/state.ts";
import type { AttachedType } from "./attached.ts";
import type { Change } from "./change.ts";
import type { ConnectionSchema, ProviderBlock } from "./connection/names.ts";
import type { Settings } from "./settings.ts";
import type { UpdateRules } from "./updates.ts";
import type { Version } from "./version.ts";

export interface Provider {
  /** Its namespace in the registry. */
  readonly name: string;
  readonly connection: ConnectionSchema;
  /** A fork under another namespace is taken for this provider if an argument of its block starts so. */
  readonly argumentPrefix?: string;
  /** By resource type. Forks keep these names, so a type tells the provider better than its source does. */
  readonly guestTypes: ReadonlyMap<string, GuestType>;
  readonly fileTypes: ReadonlyMap<string, FileType>;
  /** Resources that store a guest's `id`, and the attribute that holds it. */
  readonly idHolders: ReadonlyMap<string, string>;
  readonly haTypes: ReadonlyMap<string, HaType>;
  /** Of its other types, those that name a guest's node. */
  readonly attachedTypes?: ReadonlyMap<string, AttachedType>;
  /** Those that a plan reads from one node, and the argument that names it. A data source's name starts with `data.`. */
  readonly nodeTypes?: ReadonlyMap<string, string>;
  /** Every other type that it has. None holds a guest or a guest's volume. */
  readonly otherTypes: ReadonlySet<string>;
  readonly importer: Importer;
  /** For a resource that is one disk of a guest: that guest's `id` and the slot, as `ID SLOT`. */
  separateDisk?(type: string, attributes: JsonObject): string | undefined;
  /** A version that the shape of one resource's state proves or suggests. */
  versionFromState(type: string, attributes: JsonObject): string | undefined;
  skipsVerificationByDefault(version: Version): boolean;
  /** @param version Undefined if any version may turn up. */
  traits(version: Version | undefined): ProviderTraits;
  /** Why its requests would not reach the gate. */
  obstacle?(block: ProviderBlock, version: Version, endpoint?: { url: URL; source: string }): Caveat | undefined;
}

/** How a provider behaves behind a proxy. */
export interface ProviderTraits {
  /** Its own variable, which carries nothing but the API. Without one it follows `HTTPS_PROXY` and `NO_PROXY`. */
  readonly proxyVariable?: string;
  /** Asks `nextid?vmid=` about the id that a bare call has just given it. */
  readonly confirmsVmids: boolean;
  /** Takes a task that ends in `WARNINGS: n` for a failure, and starts the guest again. */
  readonly failsOnWarnings: boolean;
  /** For creating a guest, time in a queue included. */
  readonly deadlinesMs: Readonly<Partial<Record<Guest["type"], number>>>;
  /** The argument of its block that caps how many resources it works on at once. */
  readonly throttle?: { readonly argument: string; readonly byDefault: number };
}

/** The part of a diagnostic that a description can give. */
export type Caveat = Pick<Diagnostic, "message" | "cures">;

/** A resource that puts a file on one node's storage. */
export interface FileType {
  readonly nodeArgument: string;
  /** What a plan does while the file's node is down. */
  readonly whenNodeIsDown: "fails" | "recreates";
  /** Set to false, it keeps the provider from replacing the file when its size differs upstream. */
  readonly refetchArgument?: string;
  read(attributes: JsonObject): StoredFile | undefined;
}

export interface StoredFile {
  readonly node: string;
  readonly storage: string;
}

/** A resource that puts a guest under HA. */
export interface HaType {
  /** Its value is such as `vm:101`. */
  readonly guestArgument: string;
  /** `started` by default; with `ignored`, HA leaves the guest alone. */
  readonly stateArgument: string;
}

// Guests

/** A resource type that is a guest. Paths are such as `initialization[0].hostname`. */
export interface GuestSchema {
  /** New blocks get the first. */
  readonly names: readonly [string, ...string[]];
  readonly kind: Guest["type"];
  readonly fields: Table;
  /** The attributes and blocks that are deliberately not among the fields, as paths without indexes, apart by spaces. */
  readonly leftOut: string;
  /** The first version whose defaults the fields give. In an older one, only what a block says is compared. */
  readonly oldest?: string;
  readonly disks?: Disks;
  /** When an update in place restarts, stops or starts the guest. Without it, that is unknown. */
  readonly updates?: UpdateRules;
  /** The arguments that can name the node; a block sets one of them. */
  readonly nodeArguments: readonly string[];
  /** The one of them that takes a list. */
  readonly nodeList?: string;
  /** Computed attributes that change when the guest moves. */
  readonly nodeOutputs: readonly string[];
  readonly vmidArgument: string;
  readonly nameArgument: string;
  /** Set to true, it makes the guest a template. */
  readonly templateArgument?: string;
  /** Set to a state other than `ignored`, it puts the guest under HA. */
  readonly haArgument?: string;
  /** With `isInherited`, a clone keeps its template's controller while this is at its default. */
  readonly scsiController?: { readonly argument: string; readonly isInherited?: boolean };
  /** The paths, without indexes, of the arguments beside its disks' that name a storage for a new guest. */
  readonly storageArguments?: RegExp;
  /** Older versions take a guest with the new one's name for their own, stop it and overwrite its config. */
  readonly takesOverNamesakeBefore?: string;
  clone?(version: Version): CloneArguments;
  /** Undefined if the VMID or the node is missing. */
  read(attributes: JsonObject): StoredGuest | undefined;
  /** The attributes by which a refresh finds the guest. */
  identity(guest: Guest): JsonObject;
  /** The attributes that hold the node, as they should be for a guest on `node` whose block allows `choices`. */
  attributesOn(node: string, attributes: JsonObject, choices: readonly string[]): JsonObject;
  /** For a guest that exists, on a node that is online. */
  forecast(situation: Situation): Forecast;
  volumes(attributes: JsonObject): VolumeUse[];
  /** The deadline that a planned guest sets for its own creation. */
  deadlineMs?(planned: JsonObject): number | undefined;
  /** Adds to `ignored` and `omitted` what concerns no single field. */
  prepare?(source: ImportContext): void;
  /** Whether the provider reads from this clone only the blocks that state has, and the values that are not defaults. */
  inherits?(attributes: JsonObject): boolean;
  /** Corrects attributes that were copied from a block into state, where a refresh would trip over them. */
  fit?(attributes: JsonObject, config: Settings): JsonObject;
}

/** With what `guestTypes` derives from its fields. */
export interface GuestType extends GuestSchema {
  /** The top-level arguments and blocks that hold disks. */
  readonly diskArguments: readonly string[];
  /** The paths of the fields whose change is `create-only`, in any version. */
  readonly creationOnly: RegExp;
  /** The paths of arguments that take a file's id and replace the guest when it changes. */
  readonly replacingFileArguments: RegExp;
}

/** How a block names what it is a clone of. */
export interface CloneArguments {
  readonly vmid?: string;
  readonly name?: string;
  readonly node?: string;
  /** Where the provider looks for the source, unless `node` is set. */
  readonly looksOn: "cluster" | "own-node";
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

// Fields

/** Attributes and nested blocks by name, in the order in which a new block has them. */
export type Table = Readonly<Record<string, Field | Block>>;

export type { Change };

/** What a field and a block have in common. */
interface Versioned<Self> {
  /** The first version in which it works. An import for an older one says so. */
  readonly since?: string;
  /** For a setting that was renamed: the first version in which tfpx uses this name, and the first in which it does not. */
  readonly from?: string;
  readonly until?: string;
  /** What differs in the versions before each of these, the latest first. */
  readonly before?: Readonly<Record<string, Partial<Self>>>;
  /** By default that of the block around it, or else `in-place`. */
  readonly change?: Change;
  /** For an old name: the entry that took its place. A guest is compared by whichever of the two its block uses. */
  readonly renamedTo?: string;
  /** Other ways to write the same, which are not described. It is not compared where one of them is used. */
  readonly rivals?: readonly string[];
  /** Left unset, it accepts whatever the guest has. */
  readonly isComputed?: boolean;
  /** No refresh reads it while state lacks it, or has its default. */
  readonly isUnreadIfUnset?: boolean;
  /** The provider gives it to a clone even at its default, so it never comes from the template. */
  readonly isSetOnClones?: boolean;
}

/** How a value is written in PVE and in Terraform. */
export interface ValueType {
  /** What an unset argument without a default means. */
  readonly zero: Json;
  /** The texts that the provider can express, if not all. */
  readonly accepts?: RegExp;
  parse(text: string): Json;
  format(value: Json): string;
  /** For a value that has several spellings. */
  agrees?(one: Json, other: Json): boolean;
  /** PVE makes one up for each device, so a block that leaves it out loses nothing. */
  readonly isGenerated?: boolean;
}

export interface Field extends Versioned<Field> {
  readonly type: ValueType;
  /** PVE's key, such as `cores`, or an option of one, such as `agent.type`. In a block with `keys`, an option of that key. */
  readonly key?: string;
  /** What PVE calls a field without a `key`, if it is compared with the guest. False keeps any field from that. */
  readonly setting?: string | false;
  /** The provider's default. */
  readonly default?: Json | undefined;
  /** What the provider reads while PVE lacks the key, where that is not the default. */
  readonly absent?: Json;
  /** It then reads a blank, which no block may say, while applying its default would change the guest. */
  readonly isBlankIfAbsent?: boolean;
  /** Not every PVE has the key, and the provider then keeps what state says. */
  readonly isKeptIfAbsent?: boolean;
  /** It alone does not make a refresh add its block to state. */
  readonly isReadWithBlock?: boolean;
  /** The provider refuses its type's `zero`, so a block says null. */
  readonly rejectsZero?: boolean;
  /** A new block has it even at its default. */
  readonly isSpelled?: boolean;
  /** The provider sends the key even at its default. */
  readonly isAlwaysSent?: boolean;
  /** It takes the id of a file on a storage. */
  readonly isFile?: boolean;
  /** What an import writes, where that does not follow from `key` or `fromDrive`. */
  read?(source: ImportContext): Json | undefined;
  /** In a disk's block, by default `option` if it has a key. Without either, `disk diff` does not compare it. */
  readonly role?: DiskField["role"] | "unchecked";
  readonly part?: DiskField["part"];
  readonly mustBeWritten?: DiskField["mustBeWritten"];
  /** No refresh reads it. */
  readonly isNeverRead?: boolean;
  /** PVE rejects it on other buses, while state has it on all. */
  readonly buses?: RegExp;
  /** What the provider stores for a drive, where that is not one of its options. */
  fromDrive?(live: LiveDrive): Json | undefined;
  readonly spell?: DiskField["spell"];
}

export interface Block extends Versioned<Block> {
  readonly fields: Table;
  readonly holdsDisks?: boolean;
  /** The PVE keys that each give one block. Without it there is one, which reads from where its parent does. */
  keys?(source: ImportContext): readonly string[];
  /** For a block with `keys` that is compared with the guest: its one key, or for a list their family, such as `net`. */
  readonly key?: string;
  readonly family?: string;
  /** Its field that gives a block's number or key. Without one, the position does. */
  readonly numberedBy?: string;
  /** Its field that tells which device a block means when the positions have shifted. */
  readonly namedBy?: string;
  /** The top-level list whose block in the same position is for the same key. */
  readonly follows?: string;
  /** Set to false, this argument makes a block stand for no device. */
  readonly switchedBy?: string;
  /** The block is no device, so that only its values count and not whether it is there. */
  readonly isOnlyOptions?: boolean;
  /** The provider reads no such block from a guest that has none of its settings. */
  readonly vanishes?: boolean;
  /** Whether an import writes it. By default, one for a key is written, and any other unless it is empty. */
  isWritten?(source: ImportContext, body: Fields): boolean;
}

// Import

/** One place in a guest for which a block is being written. */
export interface ImportContext {
  readonly guest: Guest;
  readonly ha: HaMembership | undefined;
  readonly version: Version;
  /** Whether state will start from the block's own arguments, and not from an `import` block. */
  readonly writesStateDirectly: boolean;
  readonly config: Settings;
  /** The PVE key of the block, such as `net0`, and its options. At the top, "" and the config. */
  readonly key: string;
  readonly settings: Settings;
  /** Of the field or block itself. */
  readonly path: string;
  /** To add to: the paths that the provider can never read back as the block gives them. */
  readonly ignored: string[];
  /** To add to: what the block leaves out, beside the settings that were not read. */
  readonly omitted: string[];
}

/** A resource type for which blocks can be written. */
export interface WritableType extends GuestSchema {
  /** Also the first version for which they are. */
  readonly oldest: string;
  /** Whether the provider reads the config that is in force, without pending changes. */
  readonly readsCurrent?: boolean;
  /** What a guest's first later update does that no plan shows. */
  surprises?(config: Settings): Caveat | undefined;
}

/** A resource of its own that puts a guest under HA or in a pool. An `import` block brings it into state. */
export interface Membership {
  readonly type: string;
  readonly importId: string;
  readonly fields: Fields;
  readonly ignored: readonly string[];
}

export interface Importer {
  readonly source: string;
  /** The version that a new root module is given. */
  readonly recommended: { readonly version: string; readonly constraint: string };
  readonly writes: Readonly<Record<Guest["type"], WritableType>>;
  /** The id for an `import` block. Undefined where applying such a block would write to the cluster. */
  importId(guest: Guest, version: Version, config: Readonly<Record<string, string>>): string | undefined;
  /** Why the provider fails on this guest, whatever its block says. */
  cannotRead?(guest: Guest, config: Readonly<Record<string, string>>): Caveat | undefined;
  /** @param address That of the guest's own block. */
  memberships?(guest: Guest, ha: HaMembership | undefined, version: Version, address: string): Membership[];
  /** What the first apply after an `import` block sets in state, without a request to the cluster. */
  readonly settledByApply?: RegExp;
  providerBlock(endpoint: string, insecure: boolean): Fields;
  /** The provider's arguments for a run that only reads. */
  readingArguments(version: Version): Fields;
}

// Disks

/** What a type does with its disks. Their attributes are among its fields. */
export interface Disks {
  /** From the attributes of state, a plan or the configuration, for any version. */
  read(attributes: JsonObject): DeclaredDisk[];
  /** Undefined if the resource cannot declare this slot. */
  schemaOf(slot: string, resource: DiskContext): Omit<DiskSchema, "fields"> | undefined;
  /** @param changes Whether the update changes a top-level argument. */
  hazards?(slot: string, version: Version, changes: (argument: string) => boolean): DiskHazards;
  orderFault?(disks: readonly DeclaredDisk[], version: Version): DiskOrderFault | undefined;
  readonly missesPendingSince?: string;
  /** Where a resource names the storage of its cloud-init drive, and what an apply does if the drive is elsewhere. */
  readonly cloudInit?: {
    blockIn(attributes: JsonObject): Pick<DeclaredDisk, "path" | "values"> | undefined;
    readonly argument: string;
    readonly default?: string;
    readonly effect: Effect;
  };
  readOnly?(version: Version): Caveat | undefined;
}

export interface DiskContext {
  readonly version: Version;
  readonly configured: JsonObject;
  readonly stored: JsonObject;
  readonly live: GuestDisks;
}

/** A drive in a resource's attributes. */
export interface DeclaredDisk {
  /** PVE's key, such as `scsi1` or `mp0`. Empty in a blank element that stands for a disk that has vanished. */
  readonly slot: string;
  /** `volume` is a data disk on a storage. `other` takes up its slot: a CD-ROM, cloud-init, a host path, an ignored slot. */
  readonly kind: "volume" | "other";
  /** The provider leaves the slot alone, whatever it holds. */
  readonly isIgnored?: boolean;
  /** Where `values` is among the attributes. */
  readonly path: AttributePath;
  readonly values: JsonObject;
  /** Each of these is absent if the type lacks it, or if it is unset or not known yet. */
  readonly storage?: string | undefined;
  /** It may be rounded down to whole GiB. */
  readonly bytes?: number | undefined;
  /** `STORAGE:NAME`. */
  readonly volume?: string | undefined;
  /** Set where the provider has no slot attribute, so that `slot` follows from the position alone. */
  readonly mountPath?: string | undefined;
}

/** A drive that a guest has. */
export interface LiveDrive {
  readonly slot: string;
  readonly drive: Drive;
  /** Its size, from the storage where the `size=` in PVE's config is stale. */
  readonly bytes: number | undefined;
}

/** A field of a disk's block, as it is for one slot and version. */
export interface DiskField {
  /** A path below the block, such as `size` or `speed[0].read`. */
  readonly name: string;
  /**
   * `placement` is fixed when the volume is made, or changes by moving data. `label` names the disk, and `source` what
   * fills a new one: the cluster cannot contradict either. `computed` is only in state.
   */
  readonly role: "size" | "placement" | "option" | "label" | "source" | "computed";
  /** What it says of the volume: its storage, its format, or its very name. */
  readonly part?: "storage" | "format" | "volume" | undefined;
  /** The provider reads it back even if it is unset, and the plan is then never empty. */
  readonly mustBeWritten?: boolean | undefined;
  /** Whether a refresh leaves state as it is, whatever this drive has. */
  isUnread?(live: LiveDrive, stored: Json | undefined): boolean;
  /** The drive's option that it stands for. */
  readonly key?: string | undefined;
  /** A change of it replaces the guest, whatever the disk's `effects` say. */
  readonly replaces?: boolean;
  /** What the provider stores for a drive. */
  read(live: LiveDrive): Json;
  /** What an unset argument means. Without one, it accepts whatever the guest has. */
  readonly fallback?: Json | undefined;
  readonly isSpelled?: boolean | undefined;
  readonly agrees?: ValueType["agrees"];
  /** What a block says in place of `given`, where that is not what state says. */
  readonly spell?: ((live: LiveDrive, given: Json | undefined) => Json) | undefined;
  /** The drive options that the provider sends for a value. Undefined leaves one out. */
  options?(value: Json): Readonly<Record<string, string | undefined>>;
}

/** How configuration, state and guest differ, as an apply meets it. */
export type DifferenceKind =
  /** Only the guest has the disk. */
  | "undeclared"
  /** Only the configuration lacks it. */
  | "dropped"
  /** Only state lacks it. */
  | "unrecorded"
  /** Only the configuration has it: as its last block, or before another. */
  | "appended"
  | "inserted"
  /** Only the guest lacks it. */
  | "missing"
  /** Only state has it. */
  | "leftover"
  /** The configuration's size against the guest's. */
  | "smaller"
  | "larger"
  | "placement"
  | "option"
  /** A label or a source, in which the configuration differs from state. */
  | "argument"
  /** The configuration has the true size, and `size=` does not. */
  | "stale";

/** What the next apply does about a difference. */
export type Effect =
  | "nothing"
  | "unnoticed"
  | "update"
  | "restart"
  | "attach"
  | "grow"
  | "move"
  | "recur"
  | "fail"
  | "detach"
  | "hidden-detach"
  | "share"
  | "reslot"
  | "swap"
  | "replace";

/** The way in which one version of one resource type writes one kind of disk. */
export interface DiskSchema {
  /** The names of the nested blocks down to the disk's own. */
  readonly blocks: readonly string[];
  /** The state of each block but the last while it holds nothing. */
  readonly shells?: readonly JsonObject[];
  /** The provider compares by position with a list that it sorts by slot. */
  readonly isSorted?: boolean;
  /** The provider compares sizes as text, so `1024M` is not `1G`. */
  readonly hasTextSize?: boolean;
  /** No refresh reads it, so a plan shows only where the configuration differs from state. */
  readonly isNeverRead?: boolean;
  /** Why tfpx only reads this disk, and what to do about it. */
  readonly readOnly?: Caveat | undefined;
  readonly fields: readonly DiskField[];
  /** A difference that is absent has no effect. */
  readonly effects: Readonly<Partial<Record<DifferenceKind, Effect>>>;
  /** By name, the fields for which an apply does something else. */
  readonly fieldEffects?: Readonly<Record<string, Effect>>;
  /** Whether an apply also restarts a running guest, or fails because its block forbids that. */
  restarts?(kind: DifferenceKind, field: DiskField | undefined): boolean | "fail";
  /** A block that takes another's place in the list gets that one's volume, in its own slot. */
  readonly keepsVolumeByPosition?: boolean;
}

/** How one resource writes its disks. */
export interface DiskLayout {
  /** The top-level blocks that hold disks. */
  readonly blocks: readonly string[];
  /** Undefined if the resource cannot declare this slot. */
  of(slot: string): DiskSchema | undefined;
  /** The provider reads the config in force, where others see pending changes as made. */
  readonly missesPending?: boolean;
  /** As for one disk, but for all. */
  readonly readOnly?: Caveat | undefined;
}

/** What an update in place does to one slot of a guest, beyond what its plan shows. */
export interface DiskHazards {
  /** A disk that has no block is detached: `always`, or only `if-read` into state by the refresh. */
  readonly detaches?: "always" | "if-read";
  /** A disk that is larger than its block says is detached, and an empty one takes its place. */
  readonly swapsIfLarger?: boolean;
  /** The block is sent as a request for a new volume, unless it names another storage. */
  readonly reallocates?: boolean;
  /** The same, but only for a block that state lacks, and that does not name its volume. */
  readonly reallocatesIfNew?: boolean;
  /** A new block is given whatever volume the plan has at its position in the list. */
  readonly attachesPlannedVolume?: boolean;
}

export type DiskOrderFault =
  /** The provider reads disks back sorted, and compares them with the blocks by position. */
  | { readonly kind: "unsorted"; readonly disk: DeclaredDisk; readonly order: readonly string[] }
  /** The provider numbers a disk by its position, whatever its block says. */
  | { readonly kind: "misnumbered"; readonly disk: DeclaredDisk; readonly written: string };
