import type { ChangeSet } from "../../changes/change-set.ts";
import { Journal } from "../../changes/journal.ts";
import { conversionOf, obstacleToUndo } from "../../importer/convert/undo.ts";
import { editContextOf } from "../../project/neighbours.ts";
import { Project, type ProjectOptions } from "../../project/project.ts";
import { describeHarm, proveUndo } from "../../rewrite/proof.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { orUserError, UserError } from "../../support/errors.ts";

/** Refuses an undo whose edits would now reach more than the change that it reverses did. */
export async function assertUndoIsSafe(undo: ChangeSet, options: ProjectOptions): Promise<void> {
  const { files, undoes } = undo;
  const journal = new Journal(options.directory);
  const number = journal.numbers().findLast((each) => journal.read(each)?.id === undoes);
  const entry = number === undefined ? undefined : journal.read(number);
  if (!entry || files.length === 0) return;
  const project = await Project.open(options).catch(orUserError);
  // A configuration that does not load has no plan to harm, and undo may be the way to mend it.
  if (project instanceof UserError) return;
  const conversion = conversionOf(entry.intents);
  const [obstacle, advice] = (conversion && obstacleToUndo(project, conversion, undo)) ?? [];
  if (obstacle) throw new UserError(`cannot undo "${entry.summary}": ${obstacle}`, `Nothing was changed. ${advice}`);
  if (conversion) return;
  const harms = proveUndo(await editContextOf(project), { files, intents: entry.intents });
  if (harms.length === 0) return;
  throw new UserError(
    `cannot undo "${entry.summary}": ${describeHarm(harms)}`,
    `Nothing was changed. Pass the variables that the change was made with, or reverse it by hand. For a guest that has moved back, ${mention(tfpx("sync-nodes"))} finds an edit that is safe now.`,
  );
}
