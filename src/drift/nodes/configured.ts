import type { Configuration } from "../../hcl/configuration/configuration.ts";
import type { Instance } from "../../hcl/configuration/instance.ts";
import { asString } from "../../hcl/convert.ts";
import { unknownsBehind } from "../../hcl/evaluate/fingerprint.ts";
import { isHclFile } from "../../hcl/syntax/parse.ts";
import { findUnknown, type Plain, toPlain, type Unknown, unknown, type Value } from "../../hcl/values.ts";
import type { GuestBlock } from "../../project/guests.ts";
import { groupBy } from "../../support/collections.ts";
import { formatModule, parseAddress } from "../../terraform/address.ts";

/** What the configuration says about a node. */
export type Configured =
  /** One node, or for a list of choices all of them. */
  | { readonly kind: "known"; readonly nodes: readonly string[]; readonly isList: boolean }
  /** `tfpx external place` answers with wherever the guest is. */
  | { readonly kind: "placed" }
  | { readonly kind: "unknown"; readonly blocker: Unknown }
  /** The instance has left the configuration. */
  | { readonly kind: "absent" };

/** The argument that a block uses to name its node. */
export function nodeArgumentOf(instance: Instance | undefined, names: readonly string[]): string {
  return names.find((name) => (instance?.argument(name)?.kind ?? "null") !== "null") ?? names[0] ?? "";
}

/** The command line of a `data "external"`, and nothing for any other block. */
export function programOf(source: Instance | undefined): (Plain | undefined)[] {
  const program = source?.name.startsWith("data.external.") ? source.argument("program") : undefined;
  return program?.kind === "list" ? program.items.map(toPlain) : [];
}

export function isPlacer(source: Instance | undefined): boolean {
  const words = programOf(source);
  return words.at(-2) === "external" && words.at(-1) === "place";
}

function isPlaced(value: Value, { instances }: Configuration): boolean {
  const sources = unknownsBehind(value).filter(({ inputs }) => inputs.length === 0);
  return sources.length > 0 && sources.every(({ label }) => isPlacer(instances.get(label.replace(/\.result$/, ""))));
}

export function nodeFrom(value: Value | undefined, instance: Instance, configuration: Configuration): Configured {
  if (!value || value.kind === "null") {
    return { kind: "unknown", blocker: unknown("missing", "its block names no node", [], instance.block) };
  }
  const items = (value.kind === "list" ? value.items : [value]).map(asString);
  const blocker = items.map(findUnknown).find(Boolean);
  if (blocker) return isPlaced(value, configuration) ? { kind: "placed" } : { kind: "unknown", blocker };
  return { kind: "known", nodes: items.map((item) => String(toPlain(item))), isList: value.kind === "list" };
}

/** The argument with which a guest's block names its node, and what it gives. */
export function configuredNode(
  { instance, type }: Omit<GuestBlock, "provider">,
  configuration: Configuration,
): { argument: string; configured: Configured } {
  const argument = nodeArgumentOf(instance, type.nodeArguments);
  return { argument, configured: nodeFrom(instance.argument(argument), instance, configuration) };
}

/** For an address in state that has no instance: whether it is really gone, or only out of sight. */
export function withoutInstance(address: string, { instances, root }: Configuration): Configured {
  const steps = parseAddress(address).module;
  const calls = steps.flatMap((_, depth) => instances.get(formatModule(steps.slice(0, depth + 1))) ?? []);
  const uninstalled = calls.find((call) => !call.child());
  if (uninstalled) {
    const reason = `${uninstalled.address} is not installed; \`init\` fetches it`;
    return { kind: "unknown", blocker: unknown("missing", reason, [], uninstalled.block) };
  }
  const [file] = (calls.at(-1)?.child() ?? root).definition.unreadable;
  return file ? { kind: "unknown", blocker: unknown("missing", file.error.message) } : { kind: "absent" };
}

/** Whether a plan would know the value. A data file that tfpx cannot read may just as well stop the plan. */
export function isComputed({ cause, at }: Unknown): boolean {
  return cause === "deferred" || (cause === "unsupported" && (!at || isHclFile(at.file.path)));
}

/** A list of choices keeps its other members, since the owner still allows them. */
export function nodesAfterMove(configured: Configured, live: string): string[] {
  return configured.kind === "known" && configured.nodes.length > 1 ? [...configured.nodes, live] : [live];
}

/** By a computed attribute such as `TYPE.NAME.id`, the arguments that read it and that a plan would change with it. */
export function readersByAttribute(
  instances: readonly Instance[],
): Map<string, { instance: Instance; path: string }[]> {
  const uses = instances.flatMap((instance) =>
    [...instance.arguments()].flatMap(([path, value]) =>
      unknownsBehind(value).flatMap(({ label }) => (instance.ignores(path) ? [] : { label, instance, path })),
    ),
  );
  return groupBy(uses, ({ label }) => label);
}
