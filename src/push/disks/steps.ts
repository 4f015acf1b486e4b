import { meant, UNKNOWN, written } from "../../drift/disks/attributes.ts";
import { type Comparison, isInOrder, type SlotComparison } from "../../drift/disks/compare.ts";
import { describeCase } from "../../drift/disks/explain.ts";
import { isForeign } from "../../drift/disks/findings.ts";
import type { Plain } from "../../hcl/values.ts";
import type { DeclaredDisk } from "../../providers/disks/declared.ts";
import { bytesOf } from "../../providers/disks/fields.ts";
import type { Field } from "../../providers/disks/form.ts";
import { type Drive, familyOf, formatDrive } from "../../pve/drives.ts";
import { formatSize, GIB } from "../../pve/sizes.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";

/** Undefined removes an option. */
export type OptionChanges = Readonly<Record<string, string | undefined>>;

type Action =
  | { readonly kind: "attach"; readonly drive: Drive }
  | { readonly kind: "detach" }
  /** Grows the volume to `bytes` if it is smaller, and then writes the drive back if its options or its note are off. */
  | {
      readonly kind: "update";
      readonly bytes: number | undefined;
      readonly grows: boolean;
      readonly options: OptionChanges;
    };

/** All that is done to one slot. */
export type Step = Action & { readonly comparison: Comparison; readonly slot: SlotComparison };

interface Refusal {
  readonly kind: "refusal";
  readonly reason: string;
  readonly nextStep: string;
}

function refuse(reason: string, nextStep: string): Refusal {
  return { kind: "refusal", reason, nextStep };
}

function optionsOf(disk: DeclaredDisk, fields: readonly Field[]): OptionChanges {
  const valued = fields.map((field): [Field, Plain | undefined] => [field, meant(disk, field)]);
  return Object.assign({}, ...valued.map(([field, value]) => (value === undefined ? {} : field.options?.(value))));
}

export function withOptions({ volume, options }: Drive, changes: OptionChanges): Drive {
  const entries = Object.entries({ ...options, ...changes });
  return {
    volume,
    options: Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== undefined)),
  };
}

function wantedBytes({ form, configured }: SlotComparison): number | undefined {
  const field = form.fields.find(({ role }) => role === "size");
  // PVE gives an EFI disk and a TPM their own sizes, whatever is asked for.
  return field ? configured && bytesOf(meant(configured, field)) : GIB;
}

function attach(comparison: Comparison, slot: SlotComparison, disk: DeclaredDisk): Action | Refusal {
  const { fields } = slot.form;
  const unknown = fields.find((field) => meant(disk, field) === UNKNOWN);
  if (unknown) return refuse(`its ${unknown.name} cannot be evaluated`, "Pass any variable that is missing.");
  const source = fields.find((field) => field.role === "source" && meant(disk, field));
  if (source)
    return refuse(
      `tfpx attaches only empty disks, and this one has ${source.name}`,
      "Import the image in PVE, and run `tfpx disk patch`.",
    );
  if (slot.form.isSorted && !isInOrder(comparison))
    return refuse(
      "the provider would expect its block elsewhere",
      "Put the blocks in the order of their slots, with a new mount point last.",
    );
  const storage = disk.storage ?? fields.find(({ role }) => role === "placement")?.fallback;
  const bytes = wantedBytes(slot);
  const volume = disk.volume ?? (storage && bytes ? `${storage}:${bytes / GIB}` : undefined);
  if (!volume) return refuse("its block lacks a storage or a size", "Add them to the block.");
  const holder = [...comparison.disks.slots.values()].find((each) => (each.drive ?? each.inForce)?.volume === volume);
  if (holder) return refuse(`its volume is attached as ${holder.slot}`, "Detach it there first.");
  const drive = withOptions({ volume, options: {} }, optionsOf(disk, fields));
  // A drive string has no quoting, so a comma would start another option.
  if ([volume, ...Object.values(drive.options)].some((text) => /[,\n]/.test(text)))
    return refuse("one of its arguments holds a comma", "Remove the comma.");
  return { kind: "attach", drive };
}

function detach({ disks }: Comparison, { slot }: SlotComparison): Action | Refusal {
  if (!disks.bootSlots.includes(slot) && !["rootfs", "efidisk", "tpmstate"].includes(familyOf(slot)))
    return { kind: "detach" };
  return refuse(
    "tfpx never detaches a disk that the guest boots with",
    "Restore its block with `tfpx disk patch --prefer cluster`, or detach it in PVE and run `tfpx disk patch`.",
  );
}

function update({ live: { vmid } }: Comparison, slot: SlotComparison): Action | Refusal | undefined {
  const { findings, configured, seen, live } = slot;
  if (!seen) return undefined;
  const own = findings.filter(({ side }) => side === "configuration");
  const grows = own.some(({ gap }) => gap === "larger");
  const fields = own.flatMap(({ gap, field }) => (gap === "option" && field) || []);
  // A true note beside a smaller size in the configuration would make the plan shrink the disk.
  const size = slot.form.fields.find(({ role }) => role === "size");
  const isSizeOpen =
    findings.some(({ field, side }) => field === size && !["configuration", "state", "ignored"].includes(side)) ||
    (!!size && !!configured && meant(configured, size) === UNKNOWN);
  const isStale = findings.some(({ gap }) => gap === "stale");
  if (!(grows || fields.length > 0 || isStale)) return undefined;
  if (isStale && isSizeOpen)
    return refuse(
      "a true note would make the plan shrink the disk",
      `Make its size ${formatSize(seen.bytes ?? 0)} in the configuration first.`,
    );
  if (grows && size && configured && written(configured, size) === undefined)
    return refuse("the larger size is only the provider's default", "Write the size that you want in its block.");
  if (grows && isForeign(seen, vmid)) return refuse("the volume belongs to another guest", "Grow it there.");
  if (grows && live?.inForce?.volume !== seen.drive.volume)
    return refuse(
      "the volume is not attached until the next start",
      "Restart the guest, and run `tfpx disk push` again.",
    );
  const options = configured ? optionsOf(configured, fields) : {};
  if (Object.values(options).some((text) => text?.includes(",")))
    return refuse("one of its arguments holds a comma", "Remove the comma.");
  return { kind: "update", grows, bytes: grows ? wantedBytes(slot) : seen.bytes, options };
}

function actionFor(comparison: Comparison, slot: SlotComparison): Action | Refusal | undefined {
  const has = (...gaps: string[]): boolean =>
    slot.findings.some(({ gap, side }) => side === "configuration" && gaps.includes(gap));
  if (slot.configured && has("appended", "inserted")) return attach(comparison, slot, slot.configured);
  if (has("dropped")) return detach(comparison, slot);
  return comparison.unknownReason ? undefined : update(comparison, slot);
}

export interface Steps {
  readonly steps: readonly Step[];
  readonly refusals: readonly Diagnostic[];
  /** The slots that either concerns, as `ADDRESS SLOT`. */
  readonly refused: ReadonlySet<string>;
}

/** What would make the guests match their configuration. */
export function planSteps(comparisons: readonly Comparison[]): Steps {
  const [steps, refusals, refused]: [Step[], Diagnostic[], Set<string>] = [[], [], new Set()];
  for (const comparison of comparisons.filter(({ forms }) => !forms.readOnly)) {
    const { address } = comparison.guest;
    for (const slot of comparison.slots) {
      const [action, finding] = [actionFor(comparison, slot), slot.findings.at(-1)];
      if (!action || !finding) continue;
      if (action.kind !== "refusal") steps.push({ ...action, comparison, slot });
      else {
        const message = `${slot.slot}: ${describeCase({ comparison, slot, finding })}, but ${action.reason}`;
        refusals.push(problem("push-declined", address, message, action.nextStep));
        refused.add(`${address} ${slot.slot}`);
      }
    }
  }
  return { steps, refusals, refused };
}

/** Whether the guest takes the step only at its next start, as far as can be told beforehand. */
export function awaitsRestart(step: Step): boolean {
  const { live, disks } = step.comparison;
  if (live.status !== "running") return false;
  if (step.kind === "update")
    return live.type === "lxc"
      ? !step.grows
      : Object.keys(step.options).some((name) => !/^(backup|replicate|iops|mbps)/.test(name));
  if (live.type === "lxc") return step.kind === "detach";
  return !disks.hotplugsDisks || !/^(scsi|virtio)/.test(step.slot.slot);
}

export function describeStep(step: Step): string {
  if (step.kind === "attach") return `attach ${formatDrive(step.drive)}`;
  const { seen } = step.slot;
  if (step.kind === "detach") return `detach ${seen?.drive.volume}, which stays on its storage as an unused disk`;
  const size = formatSize(step.bytes ?? 0);
  const options = Object.entries(step.options).map(([name, value]) =>
    value === undefined ? `unset ${name}` : `set ${name}=${value}`,
  );
  if (step.grows) return [`grow from ${formatSize(seen?.bytes ?? 0)} to ${size}`, ...options].join(", ");
  return options.length > 0 ? options.join(", ") : `write the drive back, so that it notes size=${size}`;
}
