import { isDeepStrictEqual } from "node:util";
import type { Intent, StateChange } from "../changes/change-set.ts";
import { maskValue } from "../changes/redact.ts";
import type { Instance } from "../hcl/configuration/instance.ts";
import { addIgnored } from "../hcl/edit/ignore-changes.ts";
import type { LiveCluster } from "../project/clusters.ts";
import type { Project } from "../project/project.ts";
import type { ConfiguredProvider } from "../project/provider-blocks.ts";
import type { Provider } from "../providers/schema.ts";
import type { Guest } from "../pve/cluster.ts";
import { groupBy, remember } from "../support/collections.ts";
import { cure, editing } from "../support/cure.ts";
import { type Diagnostic, problem, warning } from "../support/diagnostic.ts";
import { UserError } from "../support/errors.ts";
import { listed } from "../support/text.ts";
import { formatPath, parsePath } from "../terraform/attribute-path.ts";
import { looksSecret } from "../terraform/secrets.ts";
import type { JsonObject } from "../terraform/state.ts";
import { type Plugin, pluginOf, referenceInState } from "./installed.ts";
import { BY_HAND } from "./live-config.ts";
import { type BlockToPlan, type PlanResult, planInTemporaryModule } from "./temporary-module.ts";

/** A guest that is about to be put into state under an address. */
export interface NewEntry extends BlockToPlan {
  readonly address: string;
  readonly provider: Provider;
  readonly block: ConfiguredProvider | undefined;
  readonly where: LiveCluster;
}

export interface NewEntries {
  readonly state: ReadonlyMap<NewEntry, StateChange>;
  readonly diagnostics: readonly Diagnostic[];
}

/** For the report. */
export interface Imported {
  readonly address: string;
  readonly guest: Guest;
  readonly method: "import-block" | "state";
  readonly omitted: readonly string[];
  readonly ignored: readonly string[];
  /** For a block that existed: why this is its guest, as a clause. */
  readonly evidence?: string;
  /** The addresses of the resources that were written beside it, such as its HA resource. */
  readonly memberships?: readonly string[];
}

function additionOf(address: string, provider: string, all: JsonObject): StateChange {
  const entries = groupBy(Object.entries(all), ([name, value]) =>
    isDeepStrictEqual(maskValue(value, looksSecret(name)), value),
  );
  const [plain = [], secrets] = [entries.get(true), entries.get(false)];
  const instance = { schema_version: 0, attributes: Object.fromEntries(plain), sensitive_attributes: [] };
  return { kind: "add-instance", address, provider, instance, secrets: secrets && Object.fromEntries(secrets) };
}

function explainFailure(address: string, { message, cures }: UserError): Diagnostic {
  return problem("unreadable", address, `not imported: ${message}`, cures);
}

/** A block that the user wrote may differ from its guest. One that tfpx wrote may not. */
function judge(
  address: string,
  result: PlanResult | UserError,
  isOwnBlock: boolean,
  written?: Instance,
): Diagnostic | undefined {
  if (result instanceof UserError) return explainFailure(address, result);
  const { action, causes } = result;
  if (action === "nothing") return undefined;
  const message = `the plan would ${action} it${causes.length > 0 ? `, because of ${listed(causes, 8)}` : ""}`;
  if (isOwnBlock) {
    return problem(
      "would-change",
      address,
      `not imported: ${message}`,
      `Restart it if it has pending changes. Otherwise ${BY_HAND}.`,
    );
  }
  const paths = causes.map((cause) => formatPath(parsePath(cause))).join(", ");
  const ignoring =
    written &&
    paths &&
    cure`Or add ${paths} to its ignore_changes${editing(addIgnored(written.block, paths))}, and run tfpx again.`;
  return action === "replace"
    ? problem("would-replace", address, `not imported: ${message}`, [
        "Make the block agree with the guest, and run tfpx again.",
        ignoring || false,
      ])
    : warning("would-update", address, message, "The block and the guest differ. Read the plan before you apply it.");
}

function unchecked(address: string): Diagnostic {
  const message = "its state was written without the provider, which is not installed here or, with --state, not run";
  return warning(
    "not-rehearsed",
    address,
    message,
    "The next refresh completes it. Read the next plan before you apply it.",
  );
}

interface Rehearsed {
  readonly entry: NewEntry;
  readonly source: string;
  /** Absent if the provider cannot be run. */
  readonly result: PlanResult | UserError | undefined;
}

async function rehearse(project: Project, entries: readonly NewEntry[]): Promise<Rehearsed[]> {
  const [rehearsed, plugins]: [Rehearsed[], Map<Provider, Plugin>] = [[], new Map()];
  for (const group of groupBy(entries, ({ block, provider }) => block ?? provider).values()) {
    const { provider, block, where } = group[0] as NewEntry;
    const { source, installed } = remember(plugins, provider, () => pluginOf(project, provider));
    const setup = {
      options: project.options,
      version: project.versionOf(provider).version,
      provider,
      connection: project.connectionOf(provider, block),
      endpoint: where.client.endpoint,
    };
    const results = installed && (await planInTemporaryModule({ ...setup, plugin: { source, installed } }, group));
    rehearsed.push(...group.map((entry) => ({ entry, source, result: results?.get(entry) })));
  }
  return rehearsed;
}

/** The state entries of those that can be put into state safely. */
export async function stateEntriesFor(
  project: Project,
  entries: readonly NewEntry[],
  areOwnBlocks: boolean,
): Promise<NewEntries> {
  const [state, diagnostics]: [Map<NewEntry, StateChange>, Diagnostic[]] = [new Map(), []];
  for (const { entry, source, result } of await rehearse(project, entries)) {
    const { address, block } = entry;
    const diagnostic = result ? judge(address, result, areOwnBlocks, project.instanceOf(address)) : unchecked(address);
    if (diagnostic) diagnostics.push(diagnostic);
    if (result instanceof UserError || diagnostic?.severity === "problem") continue;
    state.set(entry, additionOf(address, referenceInState({ source }, block), (result ?? entry).attributes));
  }
  return { state, diagnostics };
}

/** Of guests that get an `import` block, those on which the provider fails, since one would fail the whole plan. */
export async function failingAmong(project: Project, entries: readonly NewEntry[]): Promise<Map<NewEntry, Diagnostic>> {
  // The provider cannot be given a fingerprint, and would fail on every guest for that alone.
  const reachable = entries.filter(
    ({ provider, block }) => project.connectionOf(provider, block).trust.fingerprints.length === 0,
  );
  return new Map(
    (await rehearse(project, reachable)).flatMap(({ entry, result }) =>
      result instanceof UserError ? [[entry, explainFailure(entry.address, result)] as const] : [],
    ),
  );
}

/** The first lets the instance appear. The second makes `--verify` fail if the plan would create, replace or move it. */
export function intentsOf(address: string, nodeArgument: string | undefined, isNew: boolean): Intent[] {
  return [...(isNew ? [{ address, follows: true }] : []), { address, argument: nodeArgument }];
}
