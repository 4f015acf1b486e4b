import { type Configured, configuredNode } from "../../drift/nodes/configured.ts";
import { attributesOf } from "../../hcl/block.ts";
import { callsTo } from "../../hcl/configuration/configuration.ts";
import type { Instance } from "../../hcl/configuration/instance.ts";
import { nestedBlocks, type ScopedBody } from "../../hcl/configuration/nested-blocks.ts";
import { placesOn } from "../../hcl/origins.ts";
import type { Span } from "../../hcl/source.ts";
import { NULL } from "../../hcl/values.ts";
import { type GuestBlock, guestBlocks } from "../../project/guests.ts";
import type { Project } from "../../project/project.ts";
import { NOT_KNOWN } from "../../providers/pitfalls.ts";
import type { Forecast } from "../../providers/schema.ts";
import type { Version } from "../../providers/version.ts";
import type { Diagnostic } from "../../support/diagnostic.ts";
import type { JsonObject } from "../../terraform/state.ts";

/** One instance of a guest's block, as far as the configuration alone tells. */
export interface ConfiguredGuest extends GuestBlock {
  readonly version: Version;
  readonly attributes: JsonObject;
  readonly nodeArgument: string;
  readonly node: Configured;
}

/** What a rule looks at. */
export interface LintInput {
  readonly project: Project;
  readonly resources: readonly Instance[];
  readonly guests: readonly ConfiguredGuest[];
  /** The same root module with each of the variable files that it could be given. */
  variants(): readonly Project[];
}

export type LintRule = (subject: LintInput) => Diagnostic[];

export function configuredGuests(project: Project): ConfiguredGuest[] {
  return guestBlocks(project.configuration).map((block) => {
    const { argument: nodeArgument, configured: node } = configuredNode(block, project.configuration);
    const [{ version }, attributes] = [project.versionOf(block.provider), attributesOf(block.instance, NOT_KNOWN)];
    return { ...block, version, attributes, nodeArgument, node };
  });
}

/** False for one that stands for any number of instances, perhaps none, because a `count` or `for_each` is unknown. */
export function surelyExists(instance: Instance): boolean {
  return [...callsTo(instance.module), instance].every(({ key }) => key !== "*");
}

/** What the plan does once the cluster has moved a guest, to a node that its block accepts or to one that it does not. */
export function forecastAfterMove(
  { type, version, attributes }: ConfiguredGuest,
  { isAccepted }: { isAccepted: boolean },
): Forecast {
  return type.forecast({
    version,
    stored: "before",
    live: "after",
    accepts: (node) => isAccepted || node === "before",
    isOnline: () => true,
    isTrue: (argument) => ["true", NOT_KNOWN].includes(String(attributes[argument])),
  });
}

/** The deepest part of a path such as `["disk", 1, "iothread"]` that is written in a block. */
export function placeOf(instance: Instance, path: readonly (string | number)[]): Span {
  let [part, place]: [ScopedBody, Span] = [instance, instance.block];
  for (let depth = 0; depth < path.length; depth += 2) {
    const name = String(path[depth]);
    const nested = nestedBlocks(part, name)[Number(path[depth + 1] ?? 0)];
    if (!nested) return part.body.attributes.get(name) ?? place;
    [part, place] = [nested, nested.block];
  }
  return place;
}

/** Where an argument's value is first written: in its block, or in a local, a variable file or a data file. */
export function sourceOf(instance: Instance, argument: string): Span {
  return placesOn((instance.argument(argument) ?? NULL).trail).at(-1) ?? placeOf(instance, [argument]);
}
