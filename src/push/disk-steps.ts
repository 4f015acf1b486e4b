import { type Action, actionFor, hotplugs } from "../drift/disks/actions.ts";
import type { Comparison, SlotComparison } from "../drift/disks/compare.ts";
import { describeDifference } from "../drift/disks/explain.ts";
import { asksForMove } from "../drift/disks/moves.ts";
import { formatDrive } from "../pve/drives.ts";
import { formatSize } from "../pve/sizes.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { listed } from "../support/text.ts";

/** All that is done to one slot. */
export type Step = Action & { readonly comparison: Comparison; readonly slot: SlotComparison };

export interface Steps {
  readonly steps: readonly Step[];
  readonly refusals: readonly Diagnostic[];
  /** The slots that either concerns, as `ADDRESS SLOT`. */
  readonly refused: ReadonlySet<string>;
}

export function nameOf({ comparison, slot }: Step): string {
  return `${comparison.guest.address} ${slot.slot}`;
}

/** What would make the guests match their configuration. */
export function planSteps(comparisons: readonly Comparison[]): Steps {
  const [steps, refusals, refused]: [Step[], Diagnostic[], Set<string>] = [[], [], new Set()];
  for (const comparison of comparisons) {
    const { address } = comparison.guest;
    for (const slot of comparison.slots) {
      const [action, difference] = [
        actionFor(comparison, slot),
        slot.differences.find(asksForMove) ?? slot.differences.at(-1),
      ];
      if (!action || !difference) continue;
      if (action.kind !== "refusal") steps.push({ ...action, comparison, slot });
      else {
        const message = `${slot.slot}: ${describeDifference({ comparison, slot, ...difference })}, but ${action.reason}`;
        refusals.push(problem("push-declined", address, message, action.cure));
        refused.add(`${address} ${slot.slot}`);
      }
    }
  }
  return { steps, refusals, refused };
}

/** Whether the guest takes the step only at its next start, as far as can be told beforehand. */
export function awaitsRestart(step: Step): boolean {
  const { live } = step.comparison;
  if (live.status !== "running") return false;
  if (step.kind === "update")
    return live.type === "lxc"
      ? !step.grows
      : Object.keys(step.options).some((name) => !/^(backup|replicate|iops|mbps)/.test(name));
  if (live.type === "lxc") return step.kind === "detach";
  return !hotplugs(step.comparison, step.slot.slot) && !step.slot.live?.isPendingRemoval;
}

/** For `--json`. */
export function kindOfStep(step: Step): string {
  return step.kind === "update" && step.move ? "move" : step.kind;
}

function describeAttachment({ comparison, drive, isReturned, growsTo }: Step & { kind: "attach" }): string {
  const attach = `attach ${formatDrive(drive)}`;
  if (isReturned)
    return `${attach}, the volume that tfpx detached from it${growsTo ? `, and grow it to ${formatSize(growsTo)}` : ""}`;
  // One of them may be this slot's old volume, detached by hand or from another checkout.
  const { unused } = comparison.disks;
  if (unused.size === 0 || !/:[\d.]+$/.test(drive.volume)) return attach;
  return `${attach}, a new and empty volume, and leave ${listed([...unused.values()])} detached`;
}

export function describeStep(step: Step, deletesSource = false): string {
  if (step.kind === "attach") return describeAttachment(step);
  const { attached, isCloudInit } = step.slot;
  if (step.kind === "detach") return `detach ${attached?.drive.volume}, which stays on its storage as an unused disk`;
  const [{ move, grows }, size] = [step, formatSize(step.bytes ?? 0)];
  const source = deletesSource || isCloudInit ? "delete the old volume" : "keep the old volume as an unused disk";
  const parts = [
    ...(move
      ? [`move ${attached?.drive.volume} to ${move.storage}${move.format ? ` as ${move.format}` : ""}`, source]
      : []),
    ...(grows ? [`grow from ${formatSize(attached?.bytes ?? 0)} to ${size}`] : []),
    ...Object.entries(step.options).map(([name, value]) =>
      value === undefined ? `unset ${name}` : `set ${name}=${value}`,
    ),
  ];
  return parts.join(", ") || `write the drive back, so that it notes size=${size}`;
}
