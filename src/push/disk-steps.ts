import { type Action, actionFor } from "../drift/disks/actions.ts";
import type { Comparison, SlotComparison } from "../drift/disks/compare.ts";
import { describeDifference } from "../drift/disks/explain.ts";
import { formatDrive } from "../pve/drives.ts";
import { formatSize } from "../pve/sizes.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";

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
      const [action, difference] = [actionFor(comparison, slot), slot.differences.at(-1)];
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
  const { attached } = step.slot;
  if (step.kind === "detach") return `detach ${attached?.drive.volume}, which stays on its storage as an unused disk`;
  const size = formatSize(step.bytes ?? 0);
  const options = Object.entries(step.options).map(([name, value]) =>
    value === undefined ? `unset ${name}` : `set ${name}=${value}`,
  );
  if (step.grows) return [`grow from ${formatSize(attached?.bytes ?? 0)} to ${size}`, ...options].join(", ");
  return options.length > 0 ? options.join(", ") : `write the drive back, so that it notes size=${size}`;
}
