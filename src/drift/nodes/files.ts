import type { Instance } from "../../hcl/configuration/instance.ts";
import { unknownsBehind } from "../../hcl/evaluate/fingerprint.ts";
import type { Clusters } from "../../project/clusters.ts";
import type { Project } from "../../project/project.ts";
import type { FileType, StoredFile } from "../../providers/provider.ts";
import { providerOf } from "../../providers/registry.ts";
import type { Cluster } from "../../pve/cluster.ts";
import { keyOf, type Subject } from "../../rewrite/goal.ts";
import { groupBy, unique } from "../../support/collections.ts";
import type { Advice } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import type { StateInstance } from "../../terraform/state.ts";
import type { Drift, Pinning } from "./assess.ts";
import { nodeFrom } from "./configured.ts";

interface ManagedFile {
  readonly state: StateInstance;
  readonly instance: Instance;
  readonly type: FileType;
  readonly stored: StoredFile;
  readonly subject: Subject;
  readonly cluster: Cluster;
  readonly isIgnored: boolean;
  /** The node that its block gives, if that is known and counts. */
  readonly configured: string | undefined;
}

/** A managed file or download whose node is down, is about to change, or no longer needs its pin. */
export interface FileDrift extends ManagedFile {
  readonly isDown: boolean;
  /** An online node that has the very same file. */
  readonly destination: string | undefined;
  /** The guests that are replaced when the file is. */
  readonly dependents: readonly string[];
}

async function managedFiles(project: Project, clusters: Clusters): Promise<ManagedFile[]> {
  const files = (project.state?.instances ?? []).flatMap((state) => {
    const provider = state.mode === "managed" ? providerOf(state.type) : undefined;
    const type = provider?.fileTypes.get(state.type);
    const [stored, instance] = [type?.read(state.attributes), type && project.instanceOf(state.address)];
    if (!provider || !type || !stored || !instance) return [];
    const argument = type.nodeArgument;
    const node = nodeFrom(instance.argument(argument), instance, project.configuration);
    const isIgnored = instance.ignores(argument);
    const configured = node.kind === "known" && !isIgnored ? node.nodes[0] : undefined;
    const connection = project.connectionFor(provider, instance, state.provider);
    return [
      {
        state,
        instance,
        type,
        stored,
        subject: { address: instance.address, argument },
        isIgnored,
        configured,
        connection,
      },
    ];
  });
  return Promise.all(
    files.map(async ({ connection, ...file }) => ({ ...file, cluster: (await clusters.read(connection)).cluster })),
  );
}

/** By the address of a file's id, the guests that take it in an argument that replaces them. */
function dependentsByFile(drifts: readonly Drift[]): Map<string, { address: string }[]> {
  const uses = drifts.flatMap(({ guest: { address, instance, type } }) =>
    [...(instance?.arguments() ?? [])]
      .filter(([path]) => type.replacingFileArguments?.test(path) && !instance?.ignores(path))
      .flatMap(([, value]) => unknownsBehind(value).map(({ label }) => ({ label, address }))),
  );
  return groupBy(uses, ({ label }) => label);
}

/** Where the guests from a node went, most of them first. A file that goes along can share their edit. */
function refugesFrom(node: string, drifts: readonly Drift[]): string[] {
  const moved = drifts.flatMap(({ guest, live }) =>
    live && guest.stored.node === node && live.node !== node ? [live.node] : [],
  );
  return [...groupBy(moved, (each) => each)].sort(([, a], [, b]) => b.length - a.length).map(([refuge]) => refuge);
}

function sharesStorage(cluster: Cluster, node: string, storage: string): boolean {
  const there = cluster.storages.get(node)?.get(storage);
  return !!cluster.nodes.get(node)?.online && !!there?.shared && there.available;
}

export async function assessFiles(
  project: Project,
  clusters: Clusters,
  drifts: readonly Drift[],
  pinnings: ReadonlyMap<string, Pinning>,
): Promise<FileDrift[]> {
  let uses: ReturnType<typeof dependentsByFile> | undefined;
  return (await managedFiles(project, clusters)).flatMap((file) => {
    const { cluster, stored, configured, subject } = file;
    const pinning = pinnings.get(keyOf(subject));
    const home = pinning?.underneath.kind === "known" && !pinning.isHiding ? pinning.underneath.nodes : [];
    const named = configured ? [...home, configured] : home;
    const isDown = !cluster.nodes.get(stored.node)?.online;
    if (!cluster.quorate || (!isDown && named.every((node) => node === stored.node))) return [];
    const choices = isDown ? [...named, ...refugesFrom(stored.node, drifts), ...cluster.nodes.keys()] : named;
    const destination = choices.find((node) => sharesStorage(cluster, node, stored.storage));
    uses ??= dependentsByFile(drifts);
    const dependents = unique(uses.get(`${subject.address}.id`)?.map(({ address }) => address) ?? []);
    // While its node is up, a changed node is the owner's business unless it costs a guest.
    const matters = isDown || (configured === stored.node ? home.includes(destination ?? "") : dependents.length > 0);
    return matters ? [{ ...file, isDown, destination, dependents }] : [];
  });
}

/** What the plan does about a file that has not been pointed elsewhere. */
export function explainFile(
  { state, instance, type, stored, configured, isDown, dependents }: FileDrift,
  cure?: Advice,
): Diagnostic[] {
  const say = (notice: typeof problem, code: string, message: string, nextStep: string): Diagnostic[] => [
    notice(code, state.address, message, cure ?? nextStep, instance.block),
  ];
  const cost = `the plan would replace it, and with it destroy and recreate ${listed(dependents)}`;
  if (!isDown) {
    if (!configured || configured === stored.node) return [];
    return say(
      problem,
      "file-replaces-guests",
      `its node is changed from ${stored.node} to ${configured}, so ${cost}`,
      `Set its ${type.nodeArgument} back to ${stored.node}, apart from the guests' node.`,
    );
  }
  const [where, wait] = [`it is on ${stored.node}, which is down`, `Do not apply until ${stored.node} is back`];
  if (type.whenNodeIsDown === "fails") {
    return say(
      problem,
      "file-node-down",
      `${where}, so the plan fails`,
      `Bring ${stored.node} back. A file on shared storage would not have to wait.`,
    );
  }
  if (dependents.length === 0)
    return say(warning, "file-node-down", `${where}, so the plan would fetch it again, and the apply fail`, `${wait}.`);
  return say(
    problem,
    "file-replaces-guests",
    `${where}, so ${cost}`,
    `${wait}, or add the argument that takes its id to those guests' ignore_changes.`,
  );
}
