import type { ChangeSet } from "../../changes/change-set.ts";
import type { Project } from "../../project/project.ts";
import type { Goal } from "../../rewrite/goal.ts";
import type { Candidate } from "../../rewrite/search.ts";
import type { CommandStep } from "../../support/cure.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import { ChangeDraft } from "../change.ts";
import { setArguments } from "../set-arguments.ts";

export interface Target {
  readonly goal: Goal;
  readonly address: string;
  readonly node: string;
}

export async function retarget(
  project: Project,
  targets: readonly Target[],
  allowsSideEffects: boolean,
  rerun: CommandStep,
): Promise<ChangeSet & { outcomes: Map<string, Candidate | Diagnostic> }> {
  const draft = new ChangeDraft(project);
  const requests = targets.map((each) => ({ ...each, shown: each.node }));
  const outcomes = await setArguments(draft, requests, { field: "node", allowsSideEffects, rerun });
  return { ...draft.build(""), outcomes };
}
