import { dirname, relative } from "node:path";
import { type Configuration, type Deployment, loadConfiguration } from "../../hcl/configuration/configuration.ts";
import type { Files, SourceFile } from "../../hcl/source.ts";
import { isHclFile } from "../../hcl/syntax/parse.ts";
import { fromPlain, unknown, type Value } from "../../hcl/values.ts";
import { gitTop } from "../../project/repository.ts";
import { withAttributes } from "../../project/stored-values.ts";
import type { ResourceHistory } from "../../providers/planned.ts";
import { remember } from "../../support/collections.ts";
import { UserError } from "../../support/errors.ts";
import type { Json, JsonObject } from "../../terraform/state.ts";

/** The text of today's configuration, evaluated in three ways. Each is made when it is first needed. */
export interface Evaluations {
  /** What it reads from a resource, a data source or a foreign file is an unknown that names it. */
  symbolic(): Configuration;
  /** With what those gave at the last apply. */
  before(): Configuration;
  /** With what they give this plan. */
  after(): Configuration;
  /** Only state knows what a data source gave at the last apply. */
  readonly hasState: boolean;
}

export const FOREIGN_FILE = "which is not part of the repository";

/** Nobody reviews a file such as ~/.ssh/id.pub, and it differs from one machine to the next. */
function withoutForeignFiles(files: Files, directory: string): Files {
  const repository = gitTop(directory);
  const isForeign = (path: string): boolean =>
    (repository ? /^\.\.[\\/]/ : /(^|[\\/])\.(?!terra)/).test(relative(repository ?? dirname(directory), path));
  return {
    list: (path) => files.list(path),
    read(path): SourceFile | undefined {
      const file = files.read(path);
      if (file && !isHclFile(path) && isForeign(path)) throw new UserError(`${path}, ${FOREIGN_FILE}`, "");
      return file;
    },
  };
}

/** The arguments whose drift the plan keeps, as under `ignore_changes`. Their readers do not get what is written. */
function keptDrift({ change: { before, after }, stored }: ResourceHistory): string[] {
  return Object.entries(before ?? {}).flatMap(([name, value]) =>
    typeof value !== "object" && stored?.[name] !== value && after?.[name] === value ? [name] : [],
  );
}

export function evaluationsOf(
  files: Files,
  given: Deployment,
  resources: ReadonlyMap<string, ResourceHistory>,
  hasState: boolean,
): Evaluations {
  // An instance whose key is not known must show as such, and not as those that state has.
  const deployment = { ...given, knownKeys: undefined };
  const made = new Map<string, Configuration>();
  const assuming = (valueFor: (resource: ResourceHistory, name: string) => Value): Map<string, Map<string, Value>> =>
    new Map(
      [...resources].map(([address, each]) => [
        address,
        new Map(keptDrift(each).map((name) => [name, valueFor(each, name)])),
      ]),
    );
  const withValues = (side: (resource: ResourceHistory) => JsonObject | undefined): Configuration => {
    const known = new Map([...resources].map(([address, each]) => [address, side(each) ?? {}]));
    const assumed = assuming((each, name) => fromPlain((side(each)?.[name] as Json) ?? null));
    return loadConfiguration(files, withAttributes(deployment, known), { assumed });
  };
  return {
    hasState,
    symbolic: () =>
      remember(made, "symbolic", () =>
        loadConfiguration(withoutForeignFiles(files, deployment.directory), deployment, {
          assumed: assuming(({ change }, name) => unknown("deferred", `${change.address}.${name}`)),
        }),
      ),
    before: () => remember(made, "before", () => withValues(({ stored }) => stored)),
    after: () => remember(made, "after", () => withValues(({ change }) => change.after)),
  };
}
