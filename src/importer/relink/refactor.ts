// Which guests have new addresses.

import { withoutInstance } from "../../drift/nodes/configured.ts";
import { attributesOf } from "../../hcl/block.ts";
import { toPlain } from "../../hcl/values.ts";
import { type Absent, clusterOf } from "../../project/absent.ts";
import { type Clusters, identityOf } from "../../project/clusters.ts";
import { guestBlocks } from "../../project/guests.ts";
import { importBlockFinder } from "../../project/import-blocks.ts";
import { type DescribedBlock, type Pair, pairBlocks } from "../../project/pairing.ts";
import type { Project } from "../../project/project.ts";
import { withStoredValues } from "../../project/stored-values.ts";
import { groupBy } from "../../support/collections.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import type { Surveyed } from "./survey.ts";

export type Block = Absent & DescribedBlock;

export type GuestMove = Pair<Block, Surveyed>;

export interface Refactoring {
  readonly moves: readonly GuestMove[];
  /** The entries that some block may mean, though none surely does. */
  readonly doubtful: ReadonlySet<Surveyed>;
  readonly diagnostics: readonly Diagnostic[];
}

/** Every guest's block, with the VMID, the name, the UUID and the MAC addresses that it gives. */
export function describeBlocks(project: Project): Block[] {
  const [{ instances }, importBlockOf] = [withStoredValues(project), importBlockFinder(project.configuration)];
  return guestBlocks(project.configuration).flatMap((block) => {
    const { instance, type } = block;
    const resolved = instances.get(instance.address);
    if (!resolved || instance.address.includes('["*"]')) return [];
    const [vmid, name] = [type.vmidArgument, type.nameArgument].map((path) => {
      const value = resolved.arguments().get(path);
      return value && toPlain(value);
    });
    // `read` is made for state, and so needs an id and a node, whatever they are.
    const anywhere = type.identity({ type: type.kind, vmid: 1, node: "any" } as Parameters<typeof type.identity>[0]);
    const { uuid, macs } = type.read({ ...attributesOf(resolved, null), ...anywhere }) ?? {};
    const labels = { vmid: Number(vmid) > 0 ? Number(vmid) : undefined, name: name ? String(name) : undefined };
    const importBlock = importBlockOf(instance.address);
    return { ...block, ...labels, uuid, macs, kind: type.kind, isTemplate: false, importBlock };
  });
}

function explainDoubt({ instance, type }: Block, entries: readonly Surveyed[]): Diagnostic {
  const guests = entries.map(
    ({ address, stored }) => `${stored.vmid}${stored.name ? ` (${stored.name})` : ""} of ${address}`,
  );
  const message = `it may mean ${listed(guests)}, but its VMID and name do not tie it to one guest that no other block fits`;
  const advice = [
    `If it means one of them, give it that guest's ${type.vmidArgument} and name, and run tfpx again.`,
    "For a new guest, give it a VMID and a name of its own.",
  ];
  return problem("ambiguous", instance.address, message, advice, instance.block);
}

export async function findRefactoring(
  project: Project,
  clusters: Clusters,
  entries: readonly Surveyed[],
): Promise<Refactoring> {
  // A block in a file that cannot be read, or in a module that is not installed, has not left.
  const inSight = entries.filter(
    ({ address, instance }) => instance || withoutInstance(address, project.configuration).kind === "absent",
  );
  const clusterByBlock = new Map(entries.map(({ instance, where }) => [instance, where.cluster]));
  const placed: { block: Block; cluster: string }[] = [];
  for (const block of entries.length > 0 ? describeBlocks(project) : []) {
    const own = clusterByBlock.get(block.instance);
    if (!own && block.importBlock) continue;
    placed.push({ block, cluster: identityOf(own ?? (await clusterOf(project, clusters, block)).cluster) });
  }
  const blocksOn = groupBy(placed, ({ cluster }) => cluster);
  const pairings = [...groupBy(inSight, ({ where }) => identityOf(where.cluster))].map(([cluster, own]) =>
    pairBlocks(blocksOn.get(cluster)?.map(({ block }) => block) ?? [], own),
  );
  const doubts = pairings.flatMap((pairing) => [...pairing.doubts]);
  return {
    moves: pairings.flatMap(({ pairs }) => pairs),
    doubtful: new Set(doubts.flatMap(([, candidates]) => candidates)),
    diagnostics: doubts.map(([block, candidates]) => explainDoubt(block, candidates)),
  };
}
