import { blockLines, expression, formatted } from "../hcl/block.ts";
import { textOf } from "../hcl/source.ts";
import { constantOf } from "../hcl/syntax/walk.ts";
import { type LiveCluster, REQUESTS_AT_ONCE } from "../project/clusters.ts";
import type { Project } from "../project/project.ts";
import { asAttributes, type Description, describeGuest } from "../providers/import.ts";
import { guestTypeOf } from "../providers/registry.ts";
import type { WritableType } from "../providers/schema.ts";
import { Settings } from "../providers/settings.ts";
import { isBefore } from "../providers/version.ts";
import type { Guest } from "../pve/cluster.ts";
import { type HaMembership, readHaMemberships } from "../pve/guest-config.ts";
import { mapConcurrently } from "../support/collections.ts";
import { nextStepOf } from "../support/cure.ts";
import { type Diagnostic, problem, warning } from "../support/diagnostic.ts";
import { counted, listed } from "../support/text.ts";
import { withoutKeys } from "../terraform/address.ts";
import type { Import } from "./attach.ts";
import type { ChosenProvider } from "./chosen-provider.ts";
import { BY_HAND, readSettled } from "./live-config.ts";
import { membershipNamer, type NewMembership } from "./memberships.ts";
import { namer } from "./names.ts";
import { commentLines, provedFiles, requirementsFor, resourceLines } from "./new-files.ts";
import { failingAmong, intentsOf, type NewEntry, stateEntriesFor } from "./state-entries.ts";

export interface Generation {
  readonly project: Project;
  readonly target: ChosenProvider;
  readonly where: LiveCluster;
  readonly file: string;
  readonly onProgress: (done: number, total: number) => void;
}

interface NewBlock extends Omit<NewEntry, "ignored">, Description {
  readonly guest: Guest;
  readonly name: string;
  /** Absent if tfpx writes the state itself. */
  readonly importId: string | undefined;
  readonly memberships: readonly NewMembership[];
  readonly warnings: readonly Diagnostic[];
}

function warningsOf(address: string, { omitted, ignored }: Description): Diagnostic[] {
  const [leftOut, unread] = [listed(omitted, omitted.length), listed(ignored, ignored.length)];
  const warnings: Diagnostic[] = [];
  if (leftOut) {
    const advice = "That stays on the guest, but an update or a replacement may lose it.";
    warnings.push(warning("not-expressed", address, `its block leaves out ${leftOut}`, advice));
  }
  if (unread) {
    const message = `its block ignores ${unread}, which the provider cannot read back`;
    warnings.push(warning("ignored", address, message, "Change that in PVE, and not in the block."));
  }
  return warnings;
}

export function firstUpdate(address: string, type: WritableType, config: Record<string, string>): Diagnostic[] {
  const surprise = type.surprises?.(new Settings(config));
  return surprise ? [warning("first-update", address, surprise.message, nextStepOf(surprise))] : [];
}

async function blockFor(
  { target, where }: Generation,
  guest: Guest,
  name: string,
  ha: HaMembership | undefined,
  named: ReturnType<typeof membershipNamer>,
): Promise<NewBlock | Diagnostic> {
  const { provider, version, block } = target;
  const importer = provider.importer;
  const type = importer.writes[guest.type];
  const subject = `VMID ${guest.vmid}${guest.name ? ` (${guest.name})` : ""}`;
  if (isBefore(version, type.oldest)) {
    return problem(
      "old-provider",
      subject,
      `not imported: tfpx writes ${type.names[0]} for provider ${type.oldest} and later`,
      `Upgrade the provider, or ${BY_HAND}.`,
    );
  }
  const read = await readSettled(where, guest, subject, !type.readsCurrent);
  if (!("values" in read)) return read;
  const obstacle = importer.cannotRead?.(guest, read.values);
  if (obstacle) return problem("unreadable", subject, `not imported: ${obstacle.message}`, obstacle.cures);
  const address = `${type.names[0]}.${name}`;
  const description = describeGuest(importer, version, guest, read.values, ha);
  return {
    ...description,
    address,
    guest,
    name,
    provider,
    block,
    where,
    type: type.names[0],
    importId: importer.importId(guest, version, read.values),
    memberships: named(importer.memberships?.(guest, ha, version, address) ?? [], name),
    attributes: { ...asAttributes(description.fields, type.fields, version), ...type.identity(guest) },
    warnings: [...warningsOf(address, description), ...firstUpdate(address, type, read.values)],
  };
}

function blockText(
  { address, type, name, fields, ignored, omitted = [], importId }: NewMembership | NewBlock,
  { reference }: ChosenProvider,
): string {
  const provider = reference === undefined ? undefined : expression(reference);
  // Without it, the import block would ask for hashicorp/proxmox.
  const renamed = reference?.startsWith("proxmox.") ? undefined : provider;
  return formatted([
    ...(importId ? [...blockLines("import", { to: expression(address), id: importId, provider: renamed }), ""] : []),
    ...(omitted.length > 0 ? commentLines(`On the guest, but not expressed here: ${omitted.join(", ")}.`) : []),
    ...resourceLines(type, name, { provider, ...fields }, ignored),
  ]);
}

function takenAddresses({ configuration, state }: Project): Set<string> {
  const stored = state?.instances.filter(({ module }) => !module).map(({ type, name }) => `${type}.${name}`) ?? [];
  const { blocks, settings } = configuration.root.definition;
  // A block cannot take a name that was moved or removed, nor one that another import is meant for.
  const mentioned = settings.flatMap(({ body }) =>
    ["from", "to"].flatMap((name) => {
      const written = body.attributes.get(name)?.value;
      return written ? withoutKeys(String(constantOf(written) ?? textOf(written))) : [];
    }),
  );
  return new Set([...blocks.keys(), ...stored, ...mentioned]);
}

async function readBlocks(generation: Generation, guests: readonly Guest[]): Promise<(NewBlock | Diagnostic)[]> {
  const { project, target, where, onProgress } = generation;
  const [taken, { writes }] = [takenAddresses(project), target.provider.importer];
  const nameOf = namer(where.cluster.guests.values(), ({ type }, name) =>
    taken.has(`${writes[type].names[0]}.${name}`),
  );
  const memberships = guests.some(({ haState }) => haState) ? await readHaMemberships(where.client) : undefined;
  const named = membershipNamer(project, taken);
  let done = 0;
  return mapConcurrently(guests, REQUESTS_AT_ONCE, async (guest) => {
    const block = await blockFor(generation, guest, nameOf(guest), memberships?.get(guest.vmid), named);
    onProgress(++done, guests.length);
    return block;
  });
}

/** Writes a block for each guest, with an `import` block or an entry in state. */
export async function planGenerate(generation: Generation, guests: readonly Guest[]): Promise<Import> {
  const { project, target, where, file } = generation;
  const read = await readBlocks(generation, guests);
  const described = read.filter((each) => "guest" in each);
  const { state, diagnostics } = await stateEntriesFor(
    project,
    described.filter(({ importId }) => !importId),
    true,
  );
  const failing = await failingAmong(
    project,
    described.filter(({ importId }) => importId),
  );
  const blocks = described.filter((each) => (each.importId ? !failing.has(each) : state.has(each)));
  const memberships = blocks.flatMap((block) => block.memberships);
  const setUp =
    target.isRequired || blocks.length === 0 ? [] : [requirementsFor(project, target, where.client.endpoint)];
  const intents = [
    ...setUp.map(() => ({ address: "provider.proxmox", follows: true })),
    ...blocks.flatMap(({ address, type }) => intentsOf(address, guestTypeOf(type)?.nodeArguments[0], true)),
    ...memberships.flatMap(({ address }) => intentsOf(address, undefined, true)),
  ];
  const additions = [
    ...setUp,
    ...blocks
      .flatMap((block) => [block, ...block.memberships])
      .map((block) => ({ path: file, text: blockText(block, target) })),
  ];
  return {
    change: {
      summary: `import: ${counted(blocks.length, "guest")}`,
      files: await provedFiles(project, additions, intents),
      state: blocks.flatMap((block) => state.get(block) ?? []),
      intents,
    },
    imported: blocks.map(({ address, guest, importId, omitted, ignored, memberships: own }) => ({
      address,
      guest,
      method: importId ? "import-block" : "state",
      omitted,
      ignored,
      memberships: own.map((each) => each.address),
    })),
    diagnostics: [
      ...read.filter((each) => "severity" in each),
      ...diagnostics,
      ...failing.values(),
      ...blocks.flatMap(({ warnings }) => warnings),
    ],
  };
}
