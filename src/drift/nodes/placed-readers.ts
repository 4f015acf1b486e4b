// `external place` answers with a guest's new node whatever tfpx does, so all that reads that answer changes with it.
import type { Instance } from "../../hcl/configuration/instance.ts";
import { addIgnored } from "../../hcl/edit/ignore-changes.ts";
import { map, NULL, type Unknown, unknown, type Value } from "../../hcl/values.ts";
import { attachedTypeOf } from "../../providers/registry.ts";
import { evaluateDeployment } from "../../rewrite/context.ts";
import { argumentOf, keyOf } from "../../rewrite/goal.ts";
import { unique } from "../../support/collections.ts";
import { cure, editing } from "../../support/cure.ts";
import { type Diagnostic, warning } from "../../support/diagnostic.ts";
import { parsePath } from "../../terraform/attribute-path.ts";
import type { Plan } from "../../terraform/plan.ts";
import { jsonObject } from "../../terraform/state.ts";
import type { LoadedModule } from "../engine.ts";
import type { Drift } from "./assess.ts";
import { isPlacer, readersByAttribute } from "./configured.ts";

/** An argument that reads the node of a placed guest which has moved since the last apply. */
export interface PlacedReader {
  readonly guest: string;
  readonly from: string;
  readonly to: string;
  readonly instance: Instance;
  readonly path: string;
}

/** A plan shows no change in these. */
const UNPLANNED = /^(provisioner|connection|lifecycle)\[/;

export function placedReaders({ files, configuration, state }: LoadedModule, drifts: readonly Drift[]): PlacedReader[] {
  const placed = drifts.filter(({ configured, live, problem }) => configured.kind === "placed" && live && !problem);
  if (placed.length === 0) return [];
  // Each answer of the last apply stands in as an unknown of its own, which then shows in whatever reads it.
  const answers = new Map<string, unknown>();
  const results = new Map<string, Value>(
    state?.instances.flatMap(({ address, attributes }) => {
      if (!isPlacer(configuration.instances.get(address))) return [];
      const entries = Object.entries(jsonObject.safeParse(attributes.result).data ?? {}).map(
        ([key, node]): [string, Unknown] => {
          const label = `${address}.result[${JSON.stringify(key)}]`;
          answers.set(label, node);
          return [key, unknown("deferred", label)];
        },
      );
      return [[`${address}.result`, map(new Map(entries))] as const];
    }),
  );
  const { instances } = evaluateDeployment(files, {
    ...configuration.deployment,
    stored: (address, path) => results.get(`${address}.${path}`),
  });
  const moved = placed.flatMap(({ guest, subject, live }) => {
    const value = argumentOf(instances, subject) ?? NULL;
    const label = value.kind === "unknown" ? value.label : "";
    const from = answers.get(label);
    return typeof from === "string" && live && from !== live.node
      ? { guest: guest.address, from, to: live.node, label }
      : [];
  });
  if (moved.length === 0) return [];
  const uses = readersByAttribute([...instances.values()].filter(({ resourceType }) => resourceType !== ""));
  const nodes = new Map(drifts.map(({ subject, live }) => [keyOf(subject), live?.node]));
  return moved.flatMap(({ label, ...move }) =>
    (uses.get(label) ?? []).flatMap(({ instance, path }) => {
      const isRoute = attachedTypeOf(instance.resourceType)?.type.nodeArgument === path;
      const isThere = nodes.get(keyOf({ address: instance.address, argument: path })) === move.to;
      return isRoute || isThere || UNPLANNED.test(path) ? [] : { ...move, instance, path };
    }),
  );
}

export function explainPlacedReader({ guest, from, to, instance, path }: PlacedReader): Diagnostic {
  const name = String(parsePath(path)[0]);
  const message = `its ${path} reads the node of ${guest}, which has moved from ${from} to ${to}, so the plan changes it`;
  const advice = cure`To keep it as it is, add ${name} to its ignore_changes.${editing(addIgnored(instance.block, name))}`;
  return warning("reads-placed-node", instance.address, message, advice, instance.block);
}

/** For `--verify`, also where the run had nothing to write. */
export function changedReaders(readers: readonly PlacedReader[], { changes }: Plan): string[] {
  const changed = new Set(changes.flatMap(({ address, actions }) => (actions.join() === "no-op" ? [] : address)));
  return unique(
    readers
      .filter(({ instance }) => changed.has(instance.address))
      .map(({ instance, guest }) => `the plan would change ${instance.address}, which reads the node of ${guest}`),
  );
}
