import type { Configuration } from "../hcl/configuration/configuration.ts";
import { lockedVersions, requirementsOf } from "../hcl/configuration/requirements.ts";
import { providerFrom, providerOf } from "../providers/registry.ts";
import type { Provider } from "../providers/schema.ts";
import { NEWEST, parseVersion, type Version } from "../providers/version.ts";
import { unique } from "../support/collections.ts";
import type { State } from "../terraform/state.ts";

export interface ProviderVersion {
  readonly version: Version;
  /** As written where it was found. */
  readonly text: string;
  readonly from: "lock file" | "constraint" | "state" | "nothing";
}

/** The lock file knows. An exact constraint is as good; the shape of the state beats a range, which says little. */
export function versionOf(provider: Provider, configuration: Configuration, state: State | undefined): ProviderVersion {
  const stored = state?.instances.filter(({ type }) => providerOf(type) === provider) ?? [];
  const isOurs = (source: string): boolean =>
    stored[0] ? source === stored[0].provider.source : providerFrom(source) === provider;
  const locked = [...lockedVersions(configuration.working.files, configuration.deployment.directory)].find(([source]) =>
    isOurs(source),
  );
  const constraints = unique(configuration.modules.map(({ definition }) => definition))
    .flatMap(requirementsOf)
    .flatMap(({ source, constraint }) => (isOurs(source) && constraint?.split(",")) || []);
  const bound = (operator: RegExp): string | undefined =>
    constraints.map((each) => operator.exec(each.trim())?.[1]).find(Boolean);
  const shapes = stored.flatMap(({ type, attributes }) => provider.versionFromState(type, attributes) ?? []);
  const found: [ProviderVersion["from"], string | undefined][] = [
    ["lock file", locked?.[1]],
    ["constraint", bound(/^=?\s*(v?\d.*)/)],
    // A VM's state tells more than a container's, and always points to the later version.
    ["state", shapes.sort().at(-1)],
    ["constraint", bound(/^~>\s*(\d+\.\d+\.\d.*|[1-9].*)/) ?? bound(/^<=\s*(.*)/)],
  ];
  for (const [from, text = ""] of found) {
    const version = parseVersion(text);
    if (version) return { version, text, from };
  }
  return { version: NEWEST, text: "the newest", from: "nothing" };
}
