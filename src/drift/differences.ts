// Nodes, disks and settings in one list, for `diff`.
import type { Span } from "../hcl/source.ts";
import type { ManagedGuest } from "../project/guests.ts";
import { UNKNOWN } from "../providers/compare.ts";
import { notedSize } from "../pve/drives.ts";
import { formatSize } from "../pve/sizes.ts";
import { groupBy, unique } from "../support/collections.ts";
import type { Diagnostic } from "../support/diagnostic.ts";
import { parsePath } from "../terraform/attribute-path.ts";
import { HIDDEN } from "../terraform/secrets.ts";
import type { Json } from "../terraform/state.ts";
import { meant, spelled } from "./disks/attributes.ts";
import { compareDisks } from "./disks/compare.ts";
import { commandFor, differencesIn, explainAll, type SlotDifference } from "./disks/explain.ts";
import type { Observation } from "./engine.ts";
import type { Drift } from "./nodes/assess.ts";
import { nodeStatus } from "./nodes/compare.ts";
import { describeNodes, whereConfigured } from "./nodes/explain.ts";
import { compareSettings, type GuestSettings, type SettingDifference } from "./settings/compare.ts";
import { explainLeft, explainPending, shown, valuesOf, whereWritten } from "./settings/explain.ts";
import { shownValue } from "./settings/shown.ts";
import type { SettingSide } from "./settings/sides.ts";

/** A value for `--json`, and for people. */
export interface Shown {
  readonly value: Json;
  readonly text: string;
}

export interface Difference {
  readonly guest: ManagedGuest;
  /** As `--only` takes it: `node`, `disks`, or PVE's key. */
  readonly setting: string;
  /** Such as `net0.tag` or `scsi0.size`. */
  readonly name: string;
  readonly side: Exclude<SettingSide, "none">;
  readonly configuration: Shown;
  readonly state: Shown;
  readonly cluster: Shown;
  /** Whether the cluster's value waits for the guest's next start, and if it is known, the value until then. */
  readonly isPending: boolean;
  readonly inForce?: Shown | undefined;
  readonly at: Span | undefined;
}

const plain = (text: string): Shown => ({ value: text, text });

function ofNode(drift: Drift): Difference {
  const { guest, configured, live, side } = drift;
  return {
    guest,
    setting: "node",
    name: "node",
    side: !side || side === "none" ? "unknown" : side,
    configuration: {
      value: configured.kind === "known" ? configured.nodes.join() : null,
      text: describeNodes(configured),
    },
    state: plain(guest.stored.node),
    cluster: plain(live?.node ?? ""),
    isPending: false,
    at: whereConfigured(drift),
  };
}

const DISK_SIDES = { note: "cluster", foreign: "cluster", ignored: "cluster", shifted: "configuration" } as const;

function ofDisk({ comparison, slot, side, field, kind }: SlotDifference): Difference {
  const { configured, stored, attached, live } = slot;
  const show = (value: Json | undefined): Shown => ({
    value: value === UNKNOWN ? null : (value ?? null),
    text: shownValue(value ?? null),
  });
  const has = (disk: unknown): Shown => ({ value: !!disk, text: disk ? "present" : "absent" });
  const declared = (disk: typeof stored): Shown => (field ? show(disk && meant(disk, field)) : has(disk));
  const noted = attached && notedSize(attached.drive);
  const onGuest = field && attached ? show(spelled(field, attached)) : has(live?.drive);
  return {
    guest: comparison.guest,
    setting: "disks",
    name: [slot.slot || "disk", field?.name].filter(Boolean).join("."),
    side: side in DISK_SIDES ? DISK_SIDES[side as keyof typeof DISK_SIDES] : (side as Difference["side"]),
    configuration: declared(configured),
    state: declared(stored),
    cluster:
      kind === "stale" && noted ? { ...onGuest, text: `${onGuest.text}, noted as ${formatSize(noted)}` } : onGuest,
    isPending: !!live?.pending || !!live?.isPendingRemoval,
    at: whereWritten(comparison.instance, [...(configured?.path ?? []), ...parsePath(field?.name ?? "")]),
  };
}

function ofSetting({ guest }: GuestSettings, each: SettingDifference): Difference {
  const { configuration, state, cluster, inForce } = valuesOf(each);
  const { key: setting, name, path } = each.configured;
  const show = (value: Json): Shown => ({
    value: value === UNKNOWN ? null : each.isSecret ? HIDDEN : value,
    text: shown(each, value),
  });
  return {
    guest,
    setting,
    name,
    side: each.side,
    configuration: show(configuration),
    state: show(state),
    cluster: show(cluster),
    isPending: inForce !== undefined,
    inForce: inForce === undefined ? undefined : show(inForce),
    at: whereWritten(guest.instance, path),
  };
}

export interface Differences {
  /** In the order of the guests. */
  readonly differences: readonly Difference[];
  /** What a plain `sync` does not settle, and what was not compared. */
  readonly diagnostics: readonly Diagnostic[];
}

/** @param isElsewhere As for `nodeStatus`. */
export async function allDifferences(
  observed: Observation,
  isElsewhere: (address: string) => boolean,
): Promise<Differences> {
  const [nodes, disks] = [await nodeStatus(observed, isElsewhere), await compareDisks(observed)];
  const settings = await compareSettings(observed);
  const repairable = new Set(nodes.repairable.map(({ guest }) => guest));
  const differs = ({ guest, side, condition, isIgnored, forecast }: Drift): boolean =>
    repairable.has(guest) ? !isIgnored || forecast !== "nothing" : !!condition && side !== "none" && side !== "state";
  const slots = disks.comparisons.flatMap(differencesIn);
  const rows = [
    ...nodes.drifts.filter(differs).map(ofNode),
    ...slots.filter((each) => explainAll([each])[0]?.severity === "problem").map(ofDisk),
    ...settings.guests.flatMap((guest) => guest.differences.map((each) => ofSetting(guest, each))),
  ];
  const byGuest = groupBy(rows, ({ guest }) => guest);
  const lost = new Set(observed.guests.flatMap(({ problem }) => problem ?? []));
  const isForSync = (each: SlotDifference): boolean =>
    (each.side === "cluster" || each.side === "state") && commandFor(each) === "patch";
  // Its row alone would not say why an unset argument differs.
  const isExplained = (each: SlotDifference): boolean => !isForSync(each) || each.kind === "spelling";
  return {
    differences: observed.guests.flatMap(({ guest }) => byGuest.get(guest) ?? []),
    diagnostics: unique([
      ...nodes.diagnostics,
      ...disks.unread.filter((each) => !lost.has(each)),
      ...disks.warnings,
      ...settings.warnings,
      ...explainAll(slots.filter(isExplained), true),
      ...settings.guests.flatMap((guest) => [
        ...guest.differences.flatMap((each) => explainLeft(guest, each)),
        ...explainPending(guest),
      ]),
    ]),
  };
}
