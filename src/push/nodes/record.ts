import type { ChangeSet } from "../../changes/change-set.ts";
import { ChangeDraft } from "../../drift/change.ts";
import type { Adoption, AdoptOptions, Observation } from "../../drift/engine.ts";
import { NODES } from "../../drift/nodes/adopt.ts";
import type { Drift } from "../../drift/nodes/assess.ts";
import { isAttachedNode } from "../../drift/nodes/float.ts";
import { subjectOf } from "../../hcl/configuration/snapshot.ts";
import { NULL, toPlain } from "../../hcl/values.ts";
import type { Project } from "../../project/project.ts";
import { isHere, keyOf } from "../../rewrite/goal.ts";
import { readersOf } from "../../rewrite/proof.ts";
import { changesPlan } from "../../rewrite/readers/planned.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { counted, listed } from "../../support/text.ts";
import { parsePath, valueAt } from "../../terraform/attribute-path.ts";
import type { Selection, Target } from "./targets.ts";

const UNDO_NOTE = `The cluster is not reverted: the guests stay where \`push-nodes\` took them. ${mention(tfpx("status"))} shows them.`;

/** The change of files and state that goes with guests being on their nodes. */
export interface Recording extends Pick<Adoption, "fixes" | "diagnostics"> {
  readonly change: ChangeSet;
  readonly unpinned: readonly string[];
}

/**
 * To the drift engine, a guest that has arrived is one for which state is behind. One that loses its pin is a guest that
 * the cluster has taken home, whatever the pin hid.
 */
function asDrift(target: Target): Drift {
  const { pinning, configured, live, losesPin } = target;
  const isAsWritten = configured.kind === "known" && configured.nodes.includes(live.node);
  return losesPin && pinning && !isAsWritten
    ? { ...target, side: "cluster", isIgnored: false, pinning: { ...pinning, isHiding: false } }
    : { ...target, side: "state" };
}

/** A clone's source node that the owner changed along with the guest's counts only at creation, yet would replace the guest. */
function followInClone(project: Project, draft: ChangeDraft, { guest, live }: Target): void {
  const path = guest.type.clone?.(project.versionOf(guest.provider).version).node;
  if (!path || !guest.instance || guest.instance.ignores(path)) return;
  const written = toPlain(guest.instance.arguments().get(path) ?? NULL);
  // State has the node of the first clone, which a guest that floats or is pinned may have left long ago.
  const stored = valueAt(guest.state.attributes, path);
  if (written === live.node && stored && stored !== written) draft.stateOf(guest.state).set(parsePath(path), live.node);
}

/** What reads a node that the owner changed follows that edit. It holds nothing up, but the plan will not be empty. */
async function readersLeft(draft: ChangeDraft, arrived: readonly Target[]): Promise<Diagnostic[]> {
  const edited = arrived.filter(
    ({ guest, live, isIgnored, losesPin }) => !isIgnored && !losesPin && guest.stored.node !== live.node,
  );
  if (edited.length === 0) return [];
  const subjects = edited.map(({ subject }) => subject);
  const readers = readersOf((await draft.files()).context, subjects);
  return edited.flatMap(({ guest, subject }) => {
    const left = (readers.get(keyOf(subject)) ?? []).filter(
      (reader) => changesPlan(reader) && !(isHere(reader) && isAttachedNode(reader)),
    );
    const names = left.map((reader) => subjectOf(reader) + (isHere(reader) ? "" : ` in ${reader.label}`));
    const message = `its node is read by ${listed(names)}, which a later plan changes with it`;
    const advice = "Read that plan before you apply it, or give the reader a value of its own.";
    return left.length > 0 ? warning("side-effects", guest.address, message, advice, left[0]?.instance?.block) : [];
  });
}

/**
 * What is to be written for guests that are on their nodes. Given guests that are only supposed to be there, it is a
 * rehearsal, whose problems are reasons not to set out.
 */
export async function planRecording(
  project: Project,
  observed: Observation,
  arrived: readonly Target[],
  options: Selection & Pick<AdoptOptions, "allowsSideEffects">,
): Promise<Recording> {
  const draft = new ChangeDraft(project);
  const summary = `push-nodes: record ${counted(arrived.length, "guest")}`;
  if (arrived.length === 0) return { change: draft.build(summary), fixes: [], diagnostics: [], unpinned: [] };
  const compared = await NODES.compare({ ...observed, guests: arrived, imports: [] });
  const own = {
    ...compared,
    drifts: arrived.map(asDrift),
    // A file on a node that is down is for sync-nodes, and a pinned one goes home only when the guests do.
    files: compared.files.filter((file) => !file.isDown && (options.home || file.configured !== file.stored.node)),
    attached: compared.attached.filter(({ guest }) => guest),
    left: [],
    diagnostics: compared.diagnostics.filter(({ code }) => !(options.home && code === "pin-hides-value")),
  };
  const { fixes, diagnostics } = await NODES.adopt(own, draft, { allowsSideEffects: options.allowsSideEffects });
  for (const target of arrived) followInClone(project, draft, target);
  const unpinned = fixes.flatMap(({ address, details }) => (details.edit === "unpin" ? address : []));
  return {
    change: { ...draft.build(summary), undoNote: UNDO_NOTE },
    fixes,
    diagnostics: [...diagnostics, ...(await readersLeft(draft, arrived))],
    unpinned: [...unpinned, ...draft.droppedPins],
  };
}

/** After a failover, a file that the guest cannot start without is a warning. Before a move, it is a reason to stay. */
export function beforeMoving(diagnostic: Diagnostic, moving: ReadonlySet<string | undefined>): Diagnostic {
  const { code, address, message, cures } = diagnostic;
  return code === "stranded-file" && moving.has(address)
    ? problem("cannot-migrate", address, `it cannot move: ${message}`, cures)
    : diagnostic;
}
