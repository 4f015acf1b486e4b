import { REQUESTS_AT_ONCE } from "../../project/clusters.ts";
import { cloneSourceOf } from "../../providers/creation.ts";
import { providerOf } from "../../providers/registry.ts";
import type { PveClient } from "../../pve/client.ts";
import { isOnline } from "../../pve/cluster.ts";
import { type ReplicationJob, readReplicationJobs } from "../../pve/guests.ts";
import { listVolumeIds } from "../../pve/volumes.ts";
import { mapConcurrently, remember, unique } from "../../support/collections.ts";
import { type Diagnostic, warning } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import type { LoadedModule } from "../engine.ts";
import type { Drift } from "./assess.ts";
import { readersByAttribute } from "./configured.ts";
import { triggerFinder } from "./triggers.ts";

type MovedGuest = Drift & { readonly live: NonNullable<Drift["live"]> };

/** Each answer is asked for once, however many guests need it. */
export class ClusterAnswers {
  private readonly jobs = new Map<PveClient, Promise<ReplicationJob[]>>();
  private readonly contents = new Map<string, Promise<ReadonlySet<string> | undefined>>();

  replication(client: PveClient): Promise<ReplicationJob[]> {
    return remember(this.jobs, client, () => readReplicationJobs(client));
  }

  /** False only if the node is known to lack the file. */
  async has({ client, cluster, live }: MovedGuest, volume: string): Promise<boolean> {
    const [name = ""] = volume.split(":");
    const storage = cluster.storages.get(live.node)?.get(name);
    // A storage that no node shows is hidden from these credentials.
    if (!storage) return ![...cluster.storages.values()].some((storages) => storages.has(name));
    if (storage.shared || !isOnline(cluster, live.node)) return true;
    const key = JSON.stringify([client.endpoint, live.node, name]);
    return (await remember(this.contents, key, () => listVolumeIds(client, live.node, name)))?.has(volume) ?? true;
  }
}

/** A guest that ignores its node is rebuilt on the written one. */
function isRebuiltElsewhere({ isIgnored, configured, live }: MovedGuest): boolean {
  return isIgnored && configured.kind === "known" && !configured.nodes.includes(live.node);
}

async function missingFiles(move: MovedGuest, answers: ClusterAnswers): Promise<Diagnostic[]> {
  const { guest, live } = move;
  const diagnostics: Diagnostic[] = [];
  for (const { volume, neededTo } of guest.type.volumes(guest.state.attributes)) {
    if ((neededTo !== "start" && isRebuiltElsewhere(move)) || (await answers.has(move, volume))) continue;
    const [code, effect] =
      neededTo === "start"
        ? (["stranded-file", "the guest cannot start there"] as const)
        : (["stranded-template", "a rebuild would not find it"] as const);
    const advice = `Copy it to ${live.node}, or keep it on shared storage.`;
    diagnostics.push(warning(code, guest.address, `${volume} is not on ${live.node}, so ${effect}`, advice));
  }
  return diagnostics;
}

function missingTemplate(root: LoadedModule, move: MovedGuest): Diagnostic[] {
  const { guest, live, cluster } = move;
  const clone = cloneSourceOf(guest.state.type, guest.state.attributes, root.versionOf(guest.provider).version);
  const vmid = clone?.isOnOwnNode ? clone.vmid : undefined;
  const source = vmid === undefined ? undefined : cluster.guests.get(vmid);
  if (!source || source.node === live.node || isRebuiltElsewhere(move)) return [];
  const message = `a rebuild would look for template ${vmid} on ${live.node}, but it is on ${source.node}`;
  const advice = "Name the template's node when you next rebuild the guest. Doing so now would replace it.";
  return [warning("stranded-template", guest.address, message, advice)];
}

/** @param managed The ids of the jobs that this state has, which are followed instead. */
async function flippedJobs(
  { guest, live, client }: MovedGuest,
  answers: ClusterAnswers,
  managed: ReadonlySet<unknown>,
): Promise<Diagnostic[]> {
  const from = guest.stored.node;
  const advice = `If another root module manages that job, follow it there too, or that plan replaces it.`;
  return (await answers.replication(client)).flatMap(({ id, vmid, target }) => {
    if (vmid !== live.vmid || managed.has(id) || (target !== from && target !== live.node)) return [];
    const message = `its replication job ${id} has flipped, and runs from ${live.node} to ${from}`;
    return warning("replication-flipped", guest.address, message, advice);
  });
}

/** An id that contains the node changes at the next refresh, whatever the configuration says. */
function outputReaders(root: LoadedModule, moves: readonly MovedGuest[]): Diagnostic[] {
  const outputs = moves.flatMap(({ guest }) => guest.type.nodeOutputs.map((name) => ({ guest, name })));
  if (outputs.length === 0) return [];
  const uses = readersByAttribute(
    [...root.configuration.instances.values()].filter(({ block }) => block.type === "resource"),
  );
  const triggersOn = triggerFinder(root);
  return outputs.flatMap(({ guest, name }) => {
    const label = `${guest.instance?.address}.${name}`;
    const readers = (uses.get(label) ?? []).flatMap(({ instance: { address, block }, path }) => {
      const [type = ""] = block.labels;
      const isRepaired = triggersOn(guest.state).some(
        (each) => each.instance.address === address && each.name === path,
      );
      return isRepaired || providerOf(type)?.idHolders.get(type) === path ? [] : `${address}.${path}`;
    });
    const message = `${label} contains the node, and is read by ${listed(unique(readers))}`;
    const advice = "Check the plan for them. Reading the VMID instead avoids this.";
    return readers.length > 0 ? warning("id-changes", guest.address, message, advice) : [];
  });
}

/** What else the moves affect. None of it is tfpx's to change. */
export async function consequencesOf(
  root: LoadedModule,
  drifts: readonly Drift[],
  answers: ClusterAnswers,
  managedJobs: ReadonlySet<unknown>,
): Promise<Diagnostic[]> {
  const moves = drifts.filter(
    (drift): drift is MovedGuest => !drift.problem && !!drift.live && drift.live.node !== drift.guest.stored.node,
  );
  const diagnostics = await mapConcurrently(moves, REQUESTS_AT_ONCE, async (move) => [
    ...(await missingFiles(move, answers)),
    ...missingTemplate(root, move),
    ...(await flippedJobs(move, answers, managedJobs)),
  ]);
  return [...diagnostics.flat(), ...outputReaders(root, moves)];
}
