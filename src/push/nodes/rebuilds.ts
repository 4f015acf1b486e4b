// A move keeps a guest only if the plan after it does. A template that is chosen by the node changes with that node.
import { addIgnored } from "../../hcl/edit/ignore-changes.ts";
import { unknownsBehind } from "../../hcl/evaluate/fingerprint.ts";
import { isPrimitive, toPlain, type Value } from "../../hcl/values.ts";
import type { Project } from "../../project/project.ts";
import { cure, editing } from "../../support/cure.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import { valueAt } from "../../terraform/attribute-path.ts";
import type { Target } from "./targets.ts";

/** Whether a value comes from a data source that is now asked about one of these nodes, and was not at the last apply. */
function isLookedUpAnew({ configuration, state }: Project, value: Value, nodes: readonly string[]): boolean {
  const labels = unknownsBehind(value).map(({ label }) => label);
  return (state?.instances ?? []).some(({ mode, address, attributes }) => {
    if (mode !== "data" || !labels.some((label) => label.startsWith(`${address}.`))) return false;
    return [...(configuration.instances.get(address)?.arguments() ?? [])].some(([path, asked]) => {
      const [now, before] = [toPlain(asked), valueAt(attributes, path)].map((each) => JSON.stringify(each ?? null));
      return nodes.some((node) => now?.includes(`"${node}"`) && !before?.includes(`"${node}"`));
    });
  });
}

/** Why the plan would replace a guest after its move. Any other value that only a plan knows is left to the guard. */
export function explainRebuild(project: Project, { guest, nodes }: Target): Diagnostic[] {
  const { address, instance, type, state, provider } = guest;
  if (!instance) return [];
  const source = type.clone?.(project.versionOf(provider).version).node;
  const changed = [...instance.arguments()].flatMap(([path, value]) => {
    if (!type.creationOnly.test(path) || path === source || instance.ignores(path)) return [];
    if (value.kind === "unknown") return isLookedUpAnew(project, value, nodes) ? path : [];
    if (!isPrimitive(value)) return [];
    const stored = valueAt(state.attributes, path);
    return stored && typeof stored !== "object" && String(stored).trim() !== String(value.value).trim() ? path : [];
  });
  if (changed.length === 0) return [];
  const names = listed(changed, changed.length);
  const message = `a move to ${nodes.join(" or ")} would not keep it: ${names} is new or is looked up on that node, and another value replaces the guest`;
  const advice = [
    cure`To keep the guest, add ${names} to its ignore_changes, and run tfpx again.${editing(addIgnored(instance.block, changed.join(", ")))}`,
    "If you do want a new guest, it needs no move: apply with -replace for it.",
  ];
  return [problem("cannot-migrate", address, message, advice, instance.block)];
}
