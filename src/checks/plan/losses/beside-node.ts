// Arguments that change along with a node, and would replace the guest as the owner's edit once its node is settled.
import { nodeArgumentOf } from "../../../drift/nodes/configured.ts";
import { replace } from "../../../hcl/edit/structure.ts";
import { placesOn } from "../../../hcl/origins.ts";
import { isPrimitive } from "../../../hcl/values.ts";
import { replacedBy } from "../../../providers/planned.ts";
import { type Advice, cure } from "../../../support/cure.ts";
import { type Diagnostic, problem } from "../../../support/diagnostic.ts";
import { listed } from "../../../support/text.ts";
import { formatPath, valueAt } from "../../../terraform/attribute-path.ts";
import { instanceAt } from "../causes.ts";
import { addToList } from "../cures.ts";
import { type AffectedGuest, type Evidence, nameOf } from "../evidence.ts";
import { judgeReplacement } from "./replacement.ts";

function keeping({ address }: AffectedGuest, paths: readonly string[], evidence: Evidence): Advice {
  return [
    cure`To keep the guest, ${addToList(address, "ignore_changes", paths, evidence)}.`,
    "If you do want a new guest, plan with -replace for it.",
  ];
}

/** A floating guest is planned on its home only because it is replaced, which is no request to move it. */
function isSentElsewhere({ address, type, planned, found }: AffectedGuest, { configuration }: Evidence): boolean {
  const instance = instanceAt(configuration, address);
  return planned.node !== found?.node && !type.nodeArguments.some((name) => instance?.ignores(name));
}

/** Whether nothing would replace the guest with its old node written in place of the new one. */
function isReplacedThroughNode(guest: AffectedGuest, { evaluations }: Evidence): boolean {
  const { address, type, change, history, stored, planned } = guest;
  const paths = replacedBy(change);
  if (!stored || stored.node === planned.node || paths.length === 0) return false;
  const instance = evaluations.after().instances.get(address);
  const written = placesOn(instance?.argument(nodeArgumentOf(instance, type.nodeArguments))?.trail).at(-1);
  if (!written) return false;
  const before = evaluations.afterWith(replace(written, JSON.stringify(stored.node))).instances.get(address);
  return paths.every((path) => {
    const value = before?.arguments().get(path);
    return !!value && isPrimitive(value) && String(value.value) === String(valueAt(history.stored, path));
  });
}

/** The cures for a node keep the guest only if nothing else replaces it, such as a template that is chosen by the node. */
function withWhatRemains(guest: AffectedGuest, source: string | undefined, evidence: Evidence): Diagnostic[] {
  const found = judgeReplacement(guest, evidence);
  if (found.length === 0 && isReplacedThroughNode(guest, evidence)) {
    const paths = replacedBy(guest.change);
    const message = `${nameOf(guest)} would be destroyed and created again, only because its new node changes ${listed(paths, paths.length)}`;
    return [problem("replaced-by-node", guest.address, message, keeping(guest, paths, evidence))];
  }
  const others = replacedBy(guest.change).filter((path) => path !== source && !guest.type.nodeArguments.includes(path));
  if (others.length === 0 || found.length !== 1 || found[0]?.code !== "replaced-by-node") return found;
  const message = `${nameOf(guest)} would be replaced even with its node settled, because ${listed(others, others.length)} changed too`;
  return [problem("replaced-by-node", guest.address, message, keeping(guest, others, evidence)), ...found];
}

/** A new node in a clone block is no wish for a new guest, and no objection to one that another argument asks for. */
export function judgeReplacementAndNodes(guest: AffectedGuest, evidence: Evidence): Diagnostic[] {
  const { address, type, version, change, planned, found } = guest;
  const source = type.clone?.(version).node;
  if (change.isImporting) return judgeReplacement(guest, evidence);
  if (!source || !replacedBy(change).includes(source) || isSentElsewhere(guest, evidence))
    return withWhatRemains(guest, source, evidence);
  const replacePaths = change.replacePaths.filter((path) => formatPath(path) !== source);
  if (replacePaths.length > 0) {
    const apart = judgeReplacement({ ...guest, change: { ...change, replacePaths } }, evidence);
    // A cure should cover the source node too, unless the guest floats and its home would then be taken for a move.
    return apart.length === 0 || planned.node !== found?.node ? apart : judgeReplacement(guest, evidence);
  }
  const message = `${nameOf(guest)} would be destroyed and created again, only because ${source} changed, which says where its template was when it was cloned`;
  return [problem("replaced-by-node", address, message, keeping(guest, [source], evidence))];
}
