// A conversion changes every address, so its undo is not proved by comparing them.
import { dirname } from "node:path";
import type { ChangeSet, Intent } from "../../changes/change-set.ts";
import type { Project } from "../../project/project.ts";
import { CONVERSIONS } from "../../providers/conversion/registry.ts";
import type { Conversion } from "../../providers/conversion/schema.ts";
import { unique } from "../../support/collections.ts";
import { listed } from "../../support/text.ts";
import { topOf, usedElsewhere } from "./shared-modules.ts";

const PROVIDER = "terraform.required_providers";

/** Marks a change as this conversion. */
export function conversionIntent({ to }: Conversion): Intent {
  return { address: PROVIDER, argument: "source", value: to.importer.source };
}

export function conversionOf(intents: readonly Intent[]): Conversion | undefined {
  const source = intents.find(({ address }) => address === PROVIDER)?.value;
  return CONVERSIONS.find(({ to }) => to.importer.source === source);
}

/** What has come to depend on the converted text since, with what to do about it. */
export function obstacleToUndo(
  { state, files, options }: Project,
  { to }: Conversion,
  undo: ChangeSet,
): [string, string] | undefined {
  const reversed = new Set(undo.state.map(({ address }) => address));
  const left = state?.instances.filter(
    ({ mode, provider, address }) =>
      mode === "managed" && provider.source === to.importer.source && !reversed.has(address),
  );
  if (left?.length)
    return [
      `state now has ${listed(left.map(({ address }) => address))}, which the next plan would destroy`,
      "Take each out of state with `state rm`, then run undo again.",
    ];
  const directories = unique(undo.files.map(({ path }) => dirname(path)));
  const users = usedElsewhere(files, topOf([options.directory, ...directories]), options.directory, options.env);
  const shared = directories.find((directory) => users.has(directory));
  return shared
    ? [`${users.get(shared)} now uses ${shared} too`, "Give that root module a copy of it, then run undo again."]
    : undefined;
}
