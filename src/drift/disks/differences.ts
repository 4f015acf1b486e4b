import type { Instance } from "../../hcl/configuration/instance.ts";
import { bytesOf } from "../../providers/disk-fields.ts";
import type {
  DeclaredDisk,
  DifferenceKind,
  DiskField,
  DiskLayout,
  DiskSchema,
  LiveDrive,
} from "../../providers/schema.ts";
import { kindOf, notedSize, ownerOf } from "../../pve/drives.ts";
import type { LiveSlot } from "../../pve/guest-disks.ts";
import { formatPath } from "../../terraform/attribute-path.ts";
import { type ChangedSide, changedSide } from "../three-way.ts";
import { fits, meant, UNKNOWN, written } from "./attributes.ts";
import type { Detached } from "./detached.ts";

/** One slot, in all four places. */
export interface SlotValues {
  readonly slot: string;
  readonly schema: DiskSchema;
  readonly configured?: DeclaredDisk | undefined;
  readonly stored?: DeclaredDisk | undefined;
  readonly live?: LiveSlot | undefined;
  /** The live drive, unless it is a CD-ROM, or cloud-init in a data disk's place. */
  readonly attached?: LiveDrive | undefined;
  readonly trueBytes?: number | undefined;
  /** What tfpx detached from this slot, if the slot has a block and no volume. */
  readonly detached?: Detached | undefined;
  /** Its block says only where the drive is stored. */
  readonly isCloudInit?: boolean;
  /** Why tfpx only reads this disk. */
  readonly readOnly: DiskLayout["readOnly"];
}

/** Which side changed, or why that does not matter. */
export type Side = Exclude<ChangedSide, "none"> | "note" | "unknown" | "foreign" | "ignored" | "shifted";

export interface DiskDifference {
  /** `behind`: only state differs. `spelling`: the same in words that the provider does not read back. `occupied`: a data disk meets a CD-ROM. */
  readonly kind: DifferenceKind | "behind" | "spelling" | "occupied";
  readonly side: Side;
  readonly field?: DiskField;
}

interface GuestFacts {
  readonly vmid: number;
  readonly instance: Instance | undefined;
  /** All its disk blocks, unless they could not be evaluated. */
  readonly configured: readonly DeclaredDisk[] | undefined;
  /** A clone that declares no disk leaves all of them to its template. */
  readonly inheritsDisks: boolean;
}

function ignores({ instance }: GuestFacts, { configured, schema }: SlotValues, field?: DiskField): boolean {
  const path = configured ? formatPath(configured.path) : schema.blocks.join("[0].");
  return !!instance?.ignores(field ? `${path}.${field.name}` : path);
}

/** The fields in which a disk can differ from the guest's. */
export function comparable({ fields }: DiskSchema): DiskField[] {
  return fields.filter(({ role }) => role === "size" || role === "placement" || role === "option");
}

export function isForeign({ drive }: LiveDrive, vmid: number): boolean {
  return kindOf(drive) === "host" || (ownerOf(drive.volume) ?? vmid) !== vmid;
}

export function isStale({ attached, isCloudInit }: SlotValues): boolean {
  return !!attached && !isCloudInit && attached.bytes !== notedSize(attached.drive);
}

function sizeDifference(
  { trueBytes }: SlotValues,
  field: DiskField,
  wanted: number,
  actual: number,
  side: Side,
): DiskDifference {
  // No disk shrinks, so nobody can have meant that.
  if (wanted < actual) return { kind: "smaller", side: "cluster", field };
  // Without the true size, a note below what state has is more likely stale than right.
  return { kind: "larger", side: side === "cluster" && trueBytes === undefined ? "configuration" : side, field };
}

/** For one attribute of a disk that the configuration and the guest both have. */
function fieldDifference(
  sides: SlotValues,
  configured: DeclaredDisk,
  attached: LiveDrive,
  field: DiskField,
): DiskDifference | undefined {
  const { stored, schema } = sides;
  const [wanted, kept, actual] = [meant(configured, field), stored && meant(stored, field), field.read(attached)];
  // A refresh may have stored the note.
  const noted = field.read({ ...attached, bytes: notedSize(attached.drive) });
  const isStateLive = !!stored && (fits(field, kept, actual) || fits(field, kept, noted));
  const kind = field.role === "placement" ? "placement" : "option";
  if (wanted === UNKNOWN) return isStateLive || !stored ? undefined : { kind: "behind", side: "unknown", field };
  if (field.mustBeWritten && wanted === undefined) return { kind: "spelling", side: "cluster", field };
  const configuredIsLive = fits(field, wanted, actual);
  const isRespelled = field.role === "size" && schema.hasTextSize && wanted !== undefined && actual !== null;
  if (configuredIsLive && isRespelled && ![actual, kept].includes(String(wanted)))
    return { kind: "spelling", side: "cluster", field };
  const side = changedSide({
    configuredIsLive,
    configuredIsStored: stored ? fits(field, wanted, kept ?? "") : written(configured, field) === undefined,
    storedIsLive: configuredIsLive ? !stored || fits(field, kept, actual) : isStateLive,
  });
  if (side === "none" || side === "state") return side === "state" ? { kind: "behind", side, field } : undefined;
  if (field.role !== "size") return { kind, side, field };
  const [from, to] = [bytesOf(actual), bytesOf(wanted)];
  return to === undefined ? { kind, side: "unknown", field } : sizeDifference(sides, field, to, from ?? 0, side);
}

/** The cluster cannot contradict a label or a source, but the provider compares them with state. */
function argumentDifference(
  { stored }: SlotValues,
  configured: DeclaredDisk,
  field: DiskField,
): DiskDifference | undefined {
  const [wanted, kept] = [written(configured, field), stored?.values[field.name]];
  const differs = !!wanted && wanted !== UNKNOWN && kept !== undefined && String(wanted) !== String(kept);
  return differs ? { kind: "argument", side: "configuration", field } : undefined;
}

function sharedDifferences(
  sides: SlotValues,
  configured: DeclaredDisk,
  attached: LiveDrive,
  guest: GuestFacts,
): DiskDifference[] {
  const fields = sides.schema.fields.flatMap((field): DiskDifference[] => {
    if (field.role === "computed") return [];
    const difference =
      field.role === "label" || field.role === "source"
        ? argumentDifference(sides, configured, field)
        : fieldDifference(sides, configured, attached, field);
    return difference ? [ignores(guest, sides, field) ? { ...difference, side: "ignored" } : difference] : [];
  });
  return sides.stored ? fields : [{ kind: "unrecorded", side: "state" }, ...fields];
}

/** Without the configuration, only state can be compared with the guest. */
function stateDifferences({ stored, attached, schema }: SlotValues): DiskDifference[] {
  if (!stored || !attached)
    return stored || attached ? [{ kind: stored ? "missing" : "undeclared", side: "unknown" }] : [];
  return comparable(schema)
    .filter((field) => !fits(field, meant(stored, field), field.read(attached)))
    .map((field) => ({ kind: "behind", side: "unknown", field }));
}

function presenceDifferences(sides: SlotValues, guest: GuestFacts): DiskDifference[] {
  const { slot, configured, stored, live, attached, detached } = sides;
  if (!configured && (slot === "rootfs" || guest.inheritsDisks)) return [];
  const isLive = !!attached && (!configured || kindOf(attached.drive) !== "host");
  if (configured && attached && isLive) return sharedDifferences(sides, configured, attached, guest);
  const isReturning = !!detached && !live?.drive;
  if (configured && live && !stored && !isReturning) return [{ kind: "occupied", side: "conflict" }];
  const side = changedSide({
    configuredIsLive: !!configured === isLive,
    configuredIsStored: !configured === !stored,
    storedIsLive: !!stored === isLive,
  });
  if (side === "none") return [];
  const isLast = guest.configured?.findLast(({ path }) => path[0] === configured?.path[0]) === configured;
  // State still has a disk that tfpx detached if that run was interrupted or undone.
  if (configured)
    return [
      { kind: stored ? "missing" : isLast ? "appended" : "inserted", side: isReturning ? "configuration" : side },
    ];
  if (!attached) return [{ kind: "leftover", side }];
  return [{ kind: stored ? "dropped" : "undeclared", side: isForeign(attached, guest.vmid) ? "foreign" : side }];
}

export function differencesOf(sides: SlotValues, guest: GuestFacts): DiskDifference[] {
  const { configured, stored, attached } = sides;
  if (configured?.isIgnored) return [];
  if (configured?.kind === "other")
    return attached && kindOf(attached.drive) === "volume" ? [{ kind: "occupied", side: "conflict" }] : [];
  const isOwn = !!attached && !isForeign(attached, guest.vmid);
  // A CD-ROM in state says nothing about a data disk.
  const own = stored?.kind === "other" ? { ...sides, stored: undefined } : sides;
  const found =
    guest.configured || (attached && !isOwn && !stored) ? presenceDifferences(own, guest) : stateDifferences(own);
  const isIgnored = ignores(guest, sides);
  return [
    ...found.map((difference): DiskDifference => (isIgnored ? { ...difference, side: "ignored" } : difference)),
    ...(isOwn && isStale(sides) ? [{ kind: "stale", side: "note" } as const] : []),
  ];
}
