import type { ChangeSet } from "../../changes/change-set.ts";
import { ChangeDraft } from "../../drift/change.ts";
import type { Adoption, AdoptOptions, Observation } from "../../drift/engine.ts";
import { NODES } from "../../drift/nodes/adopt.ts";
import type { Drift } from "../../drift/nodes/assess.ts";
import { NULL, toPlain } from "../../hcl/values.ts";
import type { Project } from "../../project/project.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { counted } from "../../support/text.ts";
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
  if (written === live.node && valueAt(guest.state.attributes, path) === guest.stored.node)
    draft.stateOf(guest.state).set(parsePath(path), live.node);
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
    diagnostics,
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
