import type { FileChange, Intent } from "../../changes/change-set.ts";
import type { Difference } from "../../hcl/configuration/snapshot.ts";
import { NULL, toPlain } from "../../hcl/values.ts";
import type { Project } from "../../project/project.ts";
import { providerOf } from "../../providers/registry.ts";
import { argumentOf, type Candidate, type Goal, keyOf } from "../../rewrite/goal.ts";
import { findPins } from "../../rewrite/pins/find.ts";
import { readersOf } from "../../rewrite/proof.ts";
import { rewrite } from "../../rewrite/rewrite.ts";
import { type CommandStep, mention, tfpx } from "../../support/cure.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { explainObstacles, explainReaders } from "./explain.ts";

/** A goal, under the address and node that people know it by. */
export interface Target {
  readonly goal: Goal;
  readonly address: string;
  readonly node: string;
}

export interface Retargeting {
  readonly files: readonly FileChange[];
  readonly intents: readonly Intent[];
  /** By `Target.address`: the edit that was made, or why none was. */
  readonly outcomes: ReadonlyMap<string, Candidate | Diagnostic>;
  readonly droppedPins: readonly string[];
}

function isGuestNode({ configuration }: Project, { address, argument = "" }: Difference): boolean {
  const [type = ""] = configuration.instances.get(address)?.block.labels ?? [];
  return providerOf(type)?.guestTypes.get(type)?.nodeArguments.includes(argument) ?? false;
}

/** Makes the configuration give new nodes, all proved together. `rerun` is the command that cures name. */
export async function retarget(
  project: Project,
  targets: readonly Target[],
  allowsSideEffects: boolean,
  rerun: CommandStep = tfpx("sync-nodes"),
): Promise<Retargeting> {
  const { instances } = project.configuration;
  const outcomes = new Map<string, Candidate | Diagnostic>();
  const { pins, idle } = findPins(project.configuration);
  if (targets.length + pins.size + idle.length === 0) return { files: [], intents: [], outcomes, droppedPins: [] };
  const site = await project.site();
  const readersByKey = readersOf(
    site,
    targets.map(({ goal }) => goal),
  );
  const attempted = targets.flatMap((target) => {
    const readers = readersByKey.get(keyOf(target.goal)) ?? [];
    const mayAllow = !readers.some((reader) => isGuestNode(project, reader));
    if (readers.length === 0 || (mayAllow && allowsSideEffects))
      return [{ ...target, goal: { ...target.goal, readers } }];
    outcomes.set(
      target.address,
      explainReaders(target.address, readers, mayAllow, rerun, instances.get(readers[0]?.address ?? "")?.block),
    );
    return [];
  });

  const { changes, reached, obstacles, dropped } = rewrite(
    site,
    attempted.map(({ goal }) => goal),
  );
  const intents: Intent[] = [];
  const stack = site.stackOf(site.deployment.directory);
  for (const { goal, address, node } of attempted) {
    const candidate = reached.get(goal);
    outcomes.set(
      address,
      candidate ??
        explainObstacles(
          address,
          node,
          obstacles.get(goal) ?? [],
          stack
            ? `Make the unit's \`values\` in ${stack} give ${node}, generate the stack, and run ${mention(rerun)} again.`
            : `${goal.mayPin ? "Make" : "Leave out --no-pins, or make"} the configuration give ${node} for it by hand, and run ${mention(rerun)} again.`,
          instances.get(goal.address)?.block,
        ),
    );
    if (!candidate) continue;
    const expected = toPlain(argumentOf(instances, goal) ?? NULL);
    intents.push({ address: goal.address, argument: goal.argument, value: toPlain(goal.value), expected });
    intents.push(
      ...goal.readers.map((reader) => ({ address: reader.address, argument: reader.argument, follows: true })),
    );
  }
  return { files: changes, intents, outcomes, droppedPins: dropped };
}
