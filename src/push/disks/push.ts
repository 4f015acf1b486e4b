import type { Comparison } from "../../drift/disks/compare.ts";
import { type Case, commandFor } from "../../drift/disks/explain.ts";
import { type Patch, planPatch } from "../../drift/disks/patch.ts";
import { pendingRestarts } from "../../drift/disks/pending.ts";
import { readDisks } from "../../drift/disks/readings.ts";
import { compareAll } from "../../drift/disks/survey.ts";
import type { Project } from "../../project/project.ts";
import { groupBy } from "../../support/collections.ts";
import { cure, mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { UserError } from "../../support/errors.ts";
import { counted } from "../../support/text.ts";
import { GuestWriter } from "./execute.ts";
import { planSteps, type Step, type Steps } from "./steps.ts";

const UNDO_NOTE = `The cluster is not reverted: its disks stay as \`disk push\` left them. ${mention(tfpx("disk", "diff"))} shows them.`;

export interface Push extends Steps {
  /** What is written before the cluster is touched: true sizes for the disks whose notes are about to show them. */
  readonly preparation: Patch;
}

function asPush(patch: Patch, summary: string): Patch {
  return { ...patch, change: { ...patch.change, summary: `disk push: ${summary}`, undoNote: UNDO_NOTE } };
}

export async function planPush(project: Project, comparisons: readonly Comparison[]): Promise<Push> {
  const isHiddenGrowth = (each: Case): boolean => each.finding.gap === "smaller" && commandFor(each) === "push";
  const preparation = asPush(await planPatch(project, comparisons, isHiddenGrowth), "adopt true sizes");
  return { ...planSteps(preparation.comparisons), preparation };
}

export interface Outcome {
  readonly done: readonly Step[];
  /** A guest's first failure ends its steps, and the other guests go on. */
  readonly failures: readonly Diagnostic[];
}

export async function carryOut(steps: readonly Step[], onDone: (step: Step) => void): Promise<Outcome> {
  const [done, failures]: [Step[], Diagnostic[]] = [[], []];
  for (const [comparison, own] of groupBy(steps, (step) => step.comparison)) {
    const writer = new GuestWriter(comparison);
    for (const step of own) {
      try {
        await writer.carryOut(step);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        const { address } = comparison.guest;
        const again = cure`${tfpx("disk", "push", address)} can be run again, and goes on from what the guest has by then.`;
        failures.push(problem("push-failed", address, `${step.slot.slot}: ${error.message}`, [...error.cures, again]));
        break;
      }
      done.push(step);
      onDone(step);
    }
  }
  return { done, failures };
}

export interface Settlement extends Patch {
  readonly notices: readonly Diagnostic[];
}

/** Reads the guests that had steps again, and records in state what they have now. */
export async function settle(
  project: Project,
  before: readonly Comparison[],
  steps: readonly Step[],
): Promise<Settlement> {
  const touched = new Set(steps.map(({ comparison }) => comparison.guest.address));
  const stepped = new Set(steps.map(({ comparison, slot }) => `${comparison.guest.address} ${slot.slot}`));
  const isTouched = ({ guest }: Comparison): boolean => touched.has(guest.address);
  const { readings, unread } = await readDisks(before.filter(isTouched));
  const comparisons = compareAll(project, [...readings, ...before.filter((each) => !isTouched(each))]);
  const patch = await planPatch(project, comparisons, () => false);
  return {
    ...asPush(patch, `record ${counted(patch.adoptions.length, "disk")}`),
    notices: [...unread, ...pendingRestarts(comparisons, (address, slot) => stepped.has(`${address} ${slot}`))],
  };
}
