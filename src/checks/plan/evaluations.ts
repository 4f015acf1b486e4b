import { type Configuration, type Deployment, loadConfiguration } from "../../hcl/configuration/configuration.ts";
import type { Files, SourceFile, SpanEdit } from "../../hcl/source.ts";
import { isHclFile } from "../../hcl/syntax/parse.ts";
import { fromPlain, unknown, type Value } from "../../hcl/values.ts";
import { withAttributes } from "../../project/stored-values.ts";
import type { ResourceHistory } from "../../providers/planned.ts";
import { draftOf } from "../../rewrite/draft.ts";
import { groupBy, remember, unique } from "../../support/collections.ts";
import { UserError } from "../../support/errors.ts";
import { formatAddress, formatModule, parseAddress } from "../../terraform/address.ts";
import type { Json, JsonObject } from "../../terraform/state.ts";

/** The text of today's configuration, evaluated in three ways. Each is made when it is first needed. */
export interface Evaluations {
  /** What it reads from a resource, a data source or a foreign file is an unknown that names it. */
  symbolic(): Configuration;
  /** With what those gave at the last apply. */
  before(): Configuration;
  /** With what they give this plan. */
  after(): Configuration;
  /** The same, as if the text had this edit. */
  afterWith(edit: SpanEdit): Configuration;
  /** The text of the foreign file that an unknown stands for. */
  foreignText(reason: string): string | undefined;
  /** Only state knows what a data source gave at the last apply. */
  readonly hasState: boolean;
}

/** The keys that the plan has for each block and module call, for those whose keys the text alone does not settle. */
function keysIn(resources: ReadonlyMap<string, ResourceHistory>): Deployment["knownKeys"] {
  const keyed = [...resources.keys()].map(parseAddress).flatMap((address) => [
    { block: formatAddress({ ...address, key: undefined }), key: address.key },
    ...address.module.map(({ name, key }, depth) => ({
      block: formatModule([...address.module.slice(0, depth), { name, key: undefined }]),
      key,
    })),
  ]);
  const byBlock = groupBy(keyed, ({ block }) => block);
  return (block) => (byBlock.has(block) ? unique(byBlock.get(block)?.map(({ key }) => key) ?? []) : undefined);
}

/** The arguments whose drift the plan keeps, as under `ignore_changes`. Their readers do not get what is written. */
function keptDrift({ change: { before, after }, stored }: ResourceHistory): string[] {
  return Object.entries(before ?? {}).flatMap(([name, value]) =>
    typeof value !== "object" && stored?.[name] !== value && after?.[name] === value ? [name] : [],
  );
}

/** @param isForeign Such a file changes with nobody's edit or review. */
export function evaluationsOf(
  files: Files,
  given: Deployment,
  resources: ReadonlyMap<string, ResourceHistory>,
  hasState: boolean,
  isForeign: (path: string) => boolean = () => false,
): Evaluations {
  const deployment = { ...given, knownKeys: keysIn(resources) };
  const foreign = new Map<string, string>();
  const withoutForeignFiles: Files = {
    list: (path) => files.list(path),
    read(path): SourceFile | undefined {
      const file = files.read(path);
      if (!file || isHclFile(path) || /[\\/]\.terra/.test(path) || !isForeign(path)) return file;
      const reason = `${path}, which is not part of the repository`;
      foreign.set(reason, file.text);
      throw new UserError(reason, []);
    },
  };
  const made = new Map<string, Configuration>();
  const assuming = (valueFor: (resource: ResourceHistory, name: string) => Value): Map<string, Map<string, Value>> =>
    new Map(
      [...resources].map(([address, each]) => [
        address,
        new Map(keptDrift(each).map((name) => [name, valueFor(each, name)])),
      ]),
    );
  const withValues = (side: (resource: ResourceHistory) => JsonObject | undefined, text = files): Configuration => {
    const known = new Map([...resources].map(([address, each]) => [address, side(each) ?? {}]));
    const assumed = assuming((each, name) => fromPlain((side(each)?.[name] as Json) ?? null));
    return loadConfiguration(text, withAttributes(deployment, known), { assumed });
  };
  return {
    hasState,
    foreignText: (reason) => foreign.get(reason),
    symbolic: () =>
      remember(made, "symbolic", () =>
        loadConfiguration(withoutForeignFiles, deployment, {
          assumed: assuming(({ change }, name) => unknown("deferred", `${change.address}.${name}`)),
        }),
      ),
    before: () => remember(made, "before", () => withValues(({ stored }) => stored)),
    after: () => remember(made, "after", () => withValues(({ change }) => change.after)),
    afterWith: (edit) =>
      remember(made, `${edit.file.path} ${edit.start} ${edit.text}`, () =>
        withValues(({ change }) => change.after, draftOf(files, [edit])?.files),
      ),
  };
}
