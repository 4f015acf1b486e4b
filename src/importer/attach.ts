import type { ChangeSet } from "../changes/change-set.ts";
import { nodeArgumentOf, nodeFrom } from "../drift/nodes/configured.ts";
import { retarget, type Target } from "../drift/nodes/retarget.ts";
import { nodesAfterMove } from "../drift/nodes/three-way.ts";
import type { Instance } from "../hcl/configuration/instance.ts";
import { fromPlain } from "../hcl/values.ts";
import type { Match } from "../project/absent.ts";
import { REQUESTS_AT_ONCE } from "../project/clusters.ts";
import { describeGuests } from "../project/matching.ts";
import type { Project } from "../project/project.ts";
import { providerInConfiguration } from "../project/provider-blocks.ts";
import { withStoredValues } from "../project/stored-values.ts";
import { IMPORTERS } from "../providers/import/describe.ts";
import { asAttributes } from "../providers/import/fields.ts";
import type { ImportType } from "../providers/import/importer.ts";
import { Settings } from "../providers/import/settings.ts";
import { mapConcurrently } from "../support/concurrency.ts";
import { type CommandStep, mention, tfpx } from "../support/cure.ts";
import { type Diagnostic, problem, warning } from "../support/diagnostic.ts";
import { counted } from "../support/text.ts";
import { fieldsOf, ignoredBy, unknownArguments } from "./declared.ts";
import { readSettled } from "./live-config.ts";
import { expression } from "./new-blocks.ts";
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
  readonly correction: Target | undefined;
}

/** A value of any type that no plan knows. */
const UNKNOWN = expression("jsondecode(timestamp())");

function importTypeOf({ provider, instance }: Match): ImportType {
  return IMPORTERS[provider.name].types.get(instance.block.labels[0] ?? "") as ImportType;
}

/** What the node argument must give, and the edit for it if it gives something else. */
function placement(
  project: Project,
  match: Match,
): Pick<Attachment, "nodeArgument" | "correction"> & { value: string | readonly string[] } {
  const { instance, type, guest } = match;
  const [{ address }, { node }] = [instance, guest];
  const argument = nodeArgumentOf(instance, type.nodeArguments);
  const configured = nodeFrom(instance.argument(argument), instance, project.configuration);
  const isRight = configured.kind === "known" && configured.nodes.includes(node);
  const nodes = isRight ? configured.nodes : nodesAfterMove(configured, node);
  const value = argument === importTypeOf(match).nodeList ? nodes : node;
  const needsEdit = !isRight && configured.kind !== "placed" && !instance.ignores(argument);
  const goal = { address, argument, value: fromPlain(value), mayPin: true };
  return { nodeArgument: argument, value, correction: needsEdit ? { goal, address, node } : undefined };
}

/** @param resolved The same instance, evaluated with the values in state. */
function attachmentOf(project: Project, match: Match, resolved: Instance, config: Settings): Attachment | Diagnostic {
  const { instance, provider, guest } = match;
  const [importType, { value, ...placed }] = [importTypeOf(match), placement(project, match)];
  const unknown = [...unknownArguments(resolved)].filter(([path]) => path !== placed.nodeArgument);
  const [path, blocker] =
    unknown.find(
      ([each]) => (importType.creationOnly.test(each) || each === match.type.vmidArgument) && !instance.ignores(each),
    ) ?? [];
  if (blocker) {
    const message = `not imported: the plan would replace it unless state has its ${path}, and ${blocker.reason}`;
    const advice = `Supply that value or bring its source into state first, or add ${path} to ignore_changes. Then run tfpx again.`;
    return problem("unknown-argument", instance.address, message, advice, instance.block);
  }
  const node = { [placed.nodeArgument]: value };
  const attributes = {
    ...asAttributes({ ...fieldsOf(resolved), ...node }, importType.defaults),
    ...importType.identity(guest),
  };
  const ignored = ignoredBy(instance);
  return {
    ...placed,
    match,
    address: instance.address,
    provider,
    block: providerInConfiguration(project.providers, instance),
    where: match,
    type: instance.block.labels[0] ?? "",
    fields: { ...fieldsOf(resolved, UNKNOWN), ...node },
    ignored: ignored === "all" ? ignored : [...ignored, ...unknown.map(([each]) => each.replace(/\[\d+\]$/, ""))],
    attributes: importType.fit?.(attributes, config) ?? attributes,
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
  const identities = new Map(
    matches.map((match) => [match.instance.address, importTypeOf(match).identity(match.guest)]),
  );
  const { instances } = withStoredValues(project, identities);
  const prepared = await mapConcurrently(matches, REQUESTS_AT_ONCE, async (match) => {
    const { address } = match.instance;
    const read = await readSettled(match, match.guest, address, true);
    return "values" in read
      ? attachmentOf(project, match, instances.get(address) ?? match.instance, new Settings(read.values))
      : read;
  });
  const candidates = prepared.filter((each) => "match" in each);
  const { state, diagnostics } = await stateEntriesFor(project, candidates, false);
  const safe = candidates.filter((each) => state.has(each));
  const corrections = safe.flatMap(({ correction }) => correction ?? []);
  const edits = corrections.length > 0 ? await retarget(project, corrections, allowsSideEffects, rerun) : undefined;
  // In state but with another node in its block, a guest would be replaced.
  const declined = new Map(
    [...(edits?.outcomes ?? [])].flatMap(([address, outcome]) =>
      "severity" in outcome ? [[address, outcome] as const] : [],
    ),
  );
  const attached = safe.filter(({ address }) => !declined.has(address));
  return {
    change: {
      summary: `import: attach ${counted(attached.length, "guest")}`,
      files: attached.length > 0 ? (edits?.files ?? []) : [],
      state: attached.flatMap((each) => state.get(each) ?? []),
      intents: [
        ...(edits?.intents ?? []),
        ...attached.flatMap(({ address, nodeArgument }) => intentsOf(address, nodeArgument, false)),
      ],
    },
    imported: attached.map(({ address, match }) => ({
      address,
      guest: match.guest,
      method: "state",
      omitted: [],
      ignored: [],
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
