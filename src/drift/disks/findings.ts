import type { DeclaredDisk } from "../../providers/disks/declared.ts";
import { bytesOf } from "../../providers/disks/fields.ts";
import type { DifferenceKind, DiskForm, Field, LiveDrive } from "../../providers/disks/form.ts";
import { kindOf, notedSize, ownerOf } from "../../pve/drives.ts";
import type { LiveSlot } from "../../pve/guest-disks.ts";
import { fits, meant, UNKNOWN, written } from "./attributes.ts";

/** One slot, in all four places. */
export interface Sides {
  readonly slot: string;
  readonly form: DiskForm;
  readonly configured?: DeclaredDisk | undefined;
  readonly stored?: DeclaredDisk | undefined;
  readonly live?: LiveSlot | undefined;
  /** The live drive, unless it is a CD-ROM or cloud-init. */
  readonly seen?: LiveDrive | undefined;
  readonly trueBytes?: number | undefined;
}

/** Which side changed, or why that does not matter. */
export type Side =
  "cluster" | "configuration" | "state" | "note" | "conflict" | "unknown" | "foreign" | "ignored" | "shifted";

export interface Finding {
  /** `behind`: only state differs. `spelling`: the same size in other words. `occupied`: a data disk meets a CD-ROM. */
  readonly gap: DifferenceKind | "behind" | "spelling" | "occupied";
  readonly side: Side;
  readonly field?: Field;
}

export interface Context {
  readonly vmid: number;
  /** False if the configuration's list of disks could not be evaluated. */
  readonly isKnown: boolean;
  isLast(disk: DeclaredDisk): boolean;
  ignores(sides: Sides, field?: Field): boolean;
}

/** The fields in which a disk can differ from the guest's. */
export function comparable({ fields }: DiskForm): Field[] {
  return fields.filter(({ role }) => role === "size" || role === "placement" || role === "option");
}

export function isForeign({ drive }: LiveDrive, vmid: number): boolean {
  return kindOf(drive) === "host" || (ownerOf(drive.volume) ?? vmid) !== vmid;
}

export function isStale({ seen }: Sides): boolean {
  return !!seen && seen.bytes !== notedSize(seen.drive);
}

function sizeFinding({ trueBytes }: Sides, field: Field, wanted: number, actual: number, side: Side): Finding {
  // No disk shrinks, so nobody can have meant that.
  if (wanted < actual) return { gap: "smaller", side: "cluster", field };
  // Without the true size, a note below what state has is more likely stale than right.
  return { gap: "larger", side: side === "cluster" && trueBytes === undefined ? "configuration" : side, field };
}

/** The three-way rule, for one attribute of a disk that the configuration and the guest both have. */
function fieldFinding(sides: Sides, configured: DeclaredDisk, seen: LiveDrive, field: Field): Finding | undefined {
  const { stored, form } = sides;
  const [wanted, kept, actual] = [meant(configured, field), stored && meant(stored, field), field.read(seen)];
  // A refresh may have stored the note.
  const noted = field.read({ ...seen, bytes: notedSize(seen.drive) });
  const isStateLive = !!stored && (fits(field, kept, actual) || fits(field, kept, noted));
  const gap = field.role === "placement" ? "placement" : "option";
  if (wanted === UNKNOWN) return isStateLive || !stored ? undefined : { gap: "behind", side: "unknown", field };
  if (fits(field, wanted, actual)) {
    const isRespelled = field.role === "size" && form.hasTextSize && wanted !== undefined && actual !== null;
    if (isRespelled && ![actual, kept].includes(String(wanted))) return { gap: "spelling", side: "cluster", field };
    return !stored || fits(field, kept, actual) ? undefined : { gap: "behind", side: "state", field };
  }
  const isUnchanged = stored ? fits(field, wanted, kept ?? "") : written(configured, field) === undefined;
  const side = isUnchanged ? "cluster" : isStateLive ? "configuration" : "conflict";
  if (field.role !== "size") return { gap, side, field };
  const [from, to] = [bytesOf(actual), bytesOf(wanted)];
  return to === undefined ? { gap, side: "unknown", field } : sizeFinding(sides, field, to, from ?? 0, side);
}

function sharedFindings(sides: Sides, configured: DeclaredDisk, seen: LiveDrive, context: Context): Finding[] {
  const fields = comparable(sides.form).flatMap((field): Finding[] => {
    const finding = fieldFinding(sides, configured, seen, field);
    return finding ? [context.ignores(sides, field) ? { ...finding, side: "ignored" } : finding] : [];
  });
  return sides.stored ? fields : [{ gap: "unrecorded", side: "state" }, ...fields];
}

/** Without the configuration, only state can be compared with the guest. */
function blindFindings({ stored, seen, form }: Sides): Finding[] {
  if (!stored || !seen) return stored || seen ? [{ gap: stored ? "missing" : "undeclared", side: "unknown" }] : [];
  return comparable(form)
    .filter((field) => !fits(field, meant(stored, field), field.read(seen)))
    .map((field) => ({ gap: "behind", side: "unknown", field }));
}

function presenceFindings(sides: Sides, context: Context): Finding[] {
  const { slot, configured, stored, live, seen } = sides;
  if (!configured && slot === "rootfs") return [];
  if (!configured && seen) {
    const side = isForeign(seen, context.vmid) ? "foreign" : stored ? "configuration" : "cluster";
    return [{ gap: stored ? "dropped" : "undeclared", side }];
  }
  if (!configured) return stored ? [{ gap: "leftover", side: "state" }] : [];
  if (seen && kindOf(seen.drive) === "volume") return sharedFindings(sides, configured, seen, context);
  if (stored) return [{ gap: "missing", side: "cluster" }];
  if (live) return [{ gap: "occupied", side: "conflict" }];
  return [{ gap: context.isLast(configured) ? "appended" : "inserted", side: "configuration" }];
}

export function findingsOf(sides: Sides, context: Context): Finding[] {
  const { configured, stored, seen } = sides;
  if (configured?.isIgnored) return [];
  if (configured?.kind === "other")
    return seen && kindOf(seen.drive) === "volume" ? [{ gap: "occupied", side: "conflict" }] : [];
  const isOwn = !!seen && !isForeign(seen, context.vmid);
  // A CD-ROM in state says nothing about a data disk.
  const own = stored?.kind === "other" ? { ...sides, stored: undefined } : sides;
  const found = context.isKnown || (seen && !isOwn && !stored) ? presenceFindings(own, context) : blindFindings(own);
  const isIgnored = context.ignores(sides);
  return [
    ...found.map((finding): Finding => (isIgnored ? { ...finding, side: "ignored" } : finding)),
    ...(isOwn && isStale(sides) ? [{ gap: "stale", side: "note" } as const] : []),
  ];
}
