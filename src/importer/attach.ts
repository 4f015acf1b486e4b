import type { ChangeSet } from "../changes/change-set.ts";
import { ChangeDraft } from "../drift/change.ts";
import { configuredNode, nodesAfterMove } from "../drift/nodes/configured.ts";
import { type ArgumentRequest, setArguments } from "../drift/set-arguments.ts";
import { expression, fieldsOf, META_ARGUMENT } from "../hcl/block.ts";
import type { Instance } from "../hcl/configuration/instance.ts";
import { textOf } from "../hcl/source.ts";
import { constantOf, inLifecycle } from "../hcl/syntax/walk.ts";
import { findUnknown, fromPlain, type Unknown } from "../hcl/values.ts";
import type { Match } from "../project/absent.ts";
import { REQUESTS_AT_ONCE } from "../project/clusters.ts";
import { compareGuests, describeGuests, descriptionOf } from "../project/matching.ts";
import type { Project } from "../project/project.ts";
import { providerInConfiguration } from "../project/provider-blocks.ts";
import { withStoredValues } from "../project/stored-values.ts";
import { isBlank } from "../providers/attributes.ts";
import { type LiveGuest, pairWithGuest } from "../providers/compare.ts";
import { asAttributes } from "../providers/import.ts";
import { Settings } from "../providers/settings.ts";
import type { Version } from "../providers/version.ts";
import { mapConcurrently } from "../support/collections.ts";
import { type CommandStep, mention, tfpx } from "../support/cure.ts";
import { type Diagnostic, problem, warning } from "../support/diagnostic.ts";
import { counted } from "../support/text.ts";
import type { JsonObject } from "../terraform/state.ts";
import { readSettled } from "./live-config.ts";
import { type Imported, intentsOf, type NewEntry, stateEntriesFor } from "./state-entries.ts";

export interface Import {
  readonly change: ChangeSet;
  readonly imported: readonly Imported[];
  readonly diagnostics: readonly Diagnostic[];
}

interface Attachment extends NewEntry {
  readonly match: Match;
  readonly nodeArgument: string;
  /** Present if the configuration must be made to name the guest's node. */
  readonly correction: ArgumentRequest | undefined;
}

/** A value of any type that no plan knows. */
const UNKNOWN = expression("jsondecode(timestamp())");

/** What cannot be evaluated, by path. A `dynamic` block of unknown length appears under its type. */
export function unknownArguments(instance: Instance): Map<string, Unknown> {
  const found = new Map<string, Unknown>();
  for (const [path, value] of instance.arguments()) {
    const blocker = META_ARGUMENT.test(path) ? undefined : findUnknown(value);
    if (blocker) found.set(path, blocker);
  }
  return found;
}

function ignoredBy(instance: Instance): string[] | "all" {
  const listed = inLifecycle(instance.body, "ignore_changes");
  if (!listed) return [];
  return listed.kind === "tuple" ? listed.items.map((item) => String(constantOf(item) ?? textOf(item))) : "all";
}

/** What the node argument must give, and the edit for it if it gives something else. */
function nodeCorrection(
  project: Project,
  match: Match,
): Pick<Attachment, "nodeArgument" | "correction"> & { value: string | readonly string[] } {
  const { instance, type, guest } = match;
  const [{ address }, { node }] = [instance, guest];
  const { argument, configured } = configuredNode(match, project.configuration);
  const isRight = configured.kind === "known" && configured.nodes.includes(node);
  const nodes = isRight ? configured.nodes : nodesAfterMove(configured, node);
  const value = argument === type.nodeList ? nodes : node;
  const needsEdit = !isRight && configured.kind !== "placed" && !instance.ignores(argument);
  const goal = { address, argument, value: fromPlain(value), mayPin: true };
  return { nodeArgument: argument, value, correction: needsEdit ? { goal, address, shown: node } : undefined };
}

/**
 * The guest's own values for the arguments whose key it lacks. A refresh may leave those alone. The block's value would
 * then hide the difference from the plan, and pass for a change on the cluster.
 */
function unappliedOf(
  { type, guest }: Match,
  version: Version,
  attributes: JsonObject,
  config: LiveGuest["config"],
): JsonObject {
  const unapplied = pairWithGuest(type, version, attributes, { guest, config }).filter(
    ({ kind, place, isFound, agrees, isExpressible, change, given }) =>
      kind === "value" && !place && !isBlank(given) && !isFound && !agrees && isExpressible && change !== "replace",
  );
  return Object.fromEntries(unapplied.map(({ path, live }) => [path[0], live]));
}

/** @param resolved The same instance, evaluated with the values in state. */
function attachmentOf(
  project: Project,
  match: Match,
  resolved: Instance,
  config: LiveGuest["config"],
): Attachment | Diagnostic {
  const { instance, provider, guest, type } = match;
  const { value, ...placed } = nodeCorrection(project, match);
  const unknown = [...unknownArguments(resolved)].filter(([path]) => path !== placed.nodeArgument);
  const [path, blocker] =
    unknown.find(([each]) => (type.creationOnly.test(each) || each === type.vmidArgument) && !instance.ignores(each)) ??
    [];
  if (blocker) {
    const message = `not imported: the plan would replace it unless state has its ${path}, and ${blocker.reason}`;
    const advice = `Supply that value or bring its source into state first, or add ${path} to ignore_changes. Then run tfpx again.`;
    return problem("unknown-argument", instance.address, message, advice, instance.block);
  }
  const node = { [placed.nodeArgument]: value };
  const { version } = project.versionOf(provider);
  const copied = asAttributes({ ...fieldsOf(resolved), ...node }, type.fields, version);
  const unapplied = unappliedOf(match, version, copied, config);
  const attributes = { ...copied, ...unapplied, ...type.identity(guest) };
  const ignored = ignoredBy(instance);
  return {
    ...placed,
    match,
    address: instance.address,
    provider,
    block: providerInConfiguration(project.providers, instance),
    where: match,
    type: instance.resourceType,
    fields: { ...fieldsOf(resolved, UNKNOWN), ...node },
    ignored: ignored === "all" ? ignored : [...ignored, ...unknown.map(([each]) => each.replace(/\[\d+\]$/, ""))],
    unapplied,
    attributes: type.fit?.(attributes, new Settings(config)) ?? attributes,
  };
}

function explainRename({ instance, name, guest }: Match): Diagnostic[] {
  if (!name || !guest.name || name.toLowerCase() === guest.name.toLowerCase()) return [];
  const message = `its block is for "${name}", but it was attached to ${describeGuests([guest])}`;
  return [
    warning(
      "name-differs",
      instance.address,
      message,
      `If that is another guest, run ${mention(tfpx("undo"))} and correct the VMID.`,
    ),
  ];
}

/** Puts guests into state under blocks that exist, and makes each block name the node where its guest is. */
export async function planAttach(
  project: Project,
  matches: readonly Match[],
  allowsSideEffects: boolean,
  rerun: CommandStep,
): Promise<Import> {
  // One guest's block may refer to another's id, as a clone does to its template's.
  const identities = new Map(matches.map((match) => [match.instance.address, match.type.identity(match.guest)]));
  const { instances } = withStoredValues(project, identities);
  const prepared = await mapConcurrently(matches, REQUESTS_AT_ONCE, async (match) => {
    const { address } = match.instance;
    const read = await readSettled(match, match.guest, address, true);
    return "values" in read
      ? attachmentOf(project, match, instances.get(address) ?? match.instance, read.values)
      : read;
  });
  const candidates = prepared.filter((each) => "match" in each);
  const { state, diagnostics } = await stateEntriesFor(project, candidates, false);
  const safe = candidates.filter((each) => state.has(each));
  const corrections = safe.flatMap(({ correction }) => correction ?? []);
  const draft = new ChangeDraft(project);
  const outcomes =
    corrections.length > 0 ? await setArguments(draft, corrections, { field: "node", allowsSideEffects, rerun }) : [];
  // In state but with another node in its block, a guest would be replaced.
  const declined = new Map(
    [...outcomes].flatMap(([address, outcome]) => ("severity" in outcome ? [[address, outcome] as const] : [])),
  );
  const attached = safe.filter(({ address }) => !declined.has(address));
  const edits = draft.build(`import: attach ${counted(attached.length, "guest")}`);
  return {
    change: {
      summary: edits.summary,
      files: attached.length > 0 ? edits.files : [],
      state: attached.flatMap((each) => state.get(each) ?? []),
      intents: [
        ...edits.intents,
        ...attached.flatMap(({ address, nodeArgument }) => intentsOf(address, nodeArgument, false)),
      ],
    },
    imported: attached.map(({ address, match }) => ({
      address,
      guest: match.guest,
      method: "state",
      omitted: [],
      ignored: [],
      evidence: compareGuests(match, descriptionOf(match.guest)).evidence,
    })),
    diagnostics: [
      ...prepared.filter((each) => "severity" in each),
      ...diagnostics.filter(({ address = "" }) => !declined.has(address)),
      ...[...declined.values()].map((diagnostic) => ({
        ...diagnostic,
        message: `not imported: ${diagnostic.message}`,
      })),
      ...attached.flatMap(({ match }) => explainRename(match)),
    ],
  };
}
