import type { Instance } from "../../hcl/configuration/instance.ts";
import { providerOf } from "../../providers/registry.ts";
import type { FileType, StoredFile } from "../../providers/schema.ts";
import type { Cluster } from "../../pve/cluster.ts";
import { isOnline } from "../../pve/cluster.ts";
import { keyOf, type Subject } from "../../rewrite/goal.ts";
import { groupBy, unique } from "../../support/collections.ts";
import type { Advice } from "../../support/cure.ts";
import { type Diagnostic, problem, warning } from "../../support/diagnostic.ts";
import { listed } from "../../support/text.ts";
import type { StateInstance } from "../../terraform/state.ts";
import type { Observation } from "../engine.ts";
import type { Drift, Pinning } from "./assess.ts";
import { nodeFrom, readersByAttribute } from "./configured.ts";
import { describeAway } from "./explain.ts";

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
  /** Those, and the guests that are updated in place. */
  readonly readers: readonly string[];
}

async function managedFiles({ root, clusterOf }: Observation): Promise<ManagedFile[]> {
  const files = (root.state?.instances ?? []).flatMap((state) => {
    const provider = state.mode === "managed" ? providerOf(state.type) : undefined;
    const type = provider?.fileTypes.get(state.type);
    const [stored, instance] = [type?.read(state.attributes), type && root.instanceOf(state.address)];
    if (!provider || !type || !stored || !instance) return [];
    const subject = { address: instance.address, argument: type.nodeArgument };
    const node = nodeFrom(instance.argument(subject.argument), instance, root.configuration);
    const isIgnored = instance.ignores(subject.argument);
    const configured = node.kind === "known" && !isIgnored ? node.nodes[0] : undefined;
    const file = { state, instance, type, stored, subject, isIgnored, configured };
    return clusterOf(provider, instance, state).then(({ cluster }) => ({ ...file, cluster }));
  });
  return Promise.all(files);
}

/** Where the guests from a node went, most of them first. A file that goes along can share their edit. */
function destinationsFrom(node: string, drifts: readonly Drift[]): string[] {
  const moved = drifts.flatMap(({ guest, live }) =>
    live && guest.stored.node === node && live.node !== node ? [live.node] : [],
  );
  return [...groupBy(moved, (each) => each)].sort(([, a], [, b]) => b.length - a.length).map(([to]) => to);
}

function sharesStorage(cluster: Cluster, node: string, storage: string): boolean {
  const there = cluster.storages.get(node)?.get(storage);
  return isOnline(cluster, node) && !!there?.shared && there.available;
}

export async function assessFiles(
  observed: Observation,
  drifts: readonly Drift[],
  pinnings: ReadonlyMap<string, Pinning>,
): Promise<FileDrift[]> {
  const guests = new Map(drifts.map(({ guest }) => [guest.instance, guest]));
  let uses: ReturnType<typeof readersByAttribute> | undefined;
  return (await managedFiles(observed)).flatMap((file) => {
    const { cluster, stored, configured, subject } = file;
    const pinning = pinnings.get(keyOf(subject));
    const unpinned = pinning?.underneath.kind === "known" && !pinning.isHiding ? pinning.underneath.nodes : [];
    const named = configured ? [...unpinned, configured] : unpinned;
    const isDown = !isOnline(cluster, stored.node);
    if (!cluster.quorate || (!isDown && named.every((node) => node === stored.node))) return [];
    const choices = isDown ? [...named, ...destinationsFrom(stored.node, drifts), ...cluster.nodes.keys()] : named;
    const destination = choices.find((node) => sharesStorage(cluster, node, stored.storage));
    uses ??= readersByAttribute([...guests.keys()].filter((instance) => !!instance));
    const own = (uses.get(`${subject.address}.id`) ?? []).flatMap(({ instance, path }) => {
      const guest = guests.get(instance);
      return guest ? { address: guest.address, replaces: guest.type.replacingFileArguments?.test(path) } : [];
    });
    const dependents = unique(own.flatMap(({ address, replaces }) => (replaces ? address : [])));
    const readers = unique(own.map(({ address }) => address));
    // While its node is up, a changed node is the owner's business unless it costs a guest.
    const matters =
      isDown || (configured === stored.node ? unpinned.includes(destination ?? "") : dependents.length > 0);
    return matters ? [{ ...file, isDown, destination, dependents, readers }] : [];
  });
}

/** What the plan does about a file that has not been pointed elsewhere. */
export function explainFile(file: FileDrift, advice?: Advice): Diagnostic[] {
  const { state, instance, subject, type, cluster, stored, configured, isDown, dependents, readers } = file;
  const say = (code: "file-replaces-guests" | "file-node-down", message: string, own: Advice): Diagnostic[] => [
    problem(code, state.address, message, advice ?? own, instance.block),
  ];
  const { node } = stored;
  const cost = `the plan would replace it, and with it destroy and recreate ${listed(dependents)}`;
  if (!isDown) {
    if (!configured || configured === node) return [];
    const back = `Set its ${subject.argument} back to ${node}, apart from the guests' node.`;
    return say("file-replaces-guests", `its node is changed from ${node} to ${configured}, so ${cost}`, back);
  }
  const where = `it is on ${describeAway(cluster, node)}`;
  const isRepointed = !!configured && isOnline(cluster, configured);
  const edit = `Set its ${subject.argument} to a node that is online, or take this instance out of the configuration`;
  const wait = cluster.nodes.has(node) && `Do not apply until ${node} is back.`;
  if (type.whenNodeIsDown === "fails") {
    const spare =
      dependents.length > 0
        ? `Add the argument that takes its id to the ignore_changes of ${listed(dependents)}. `
        : "";
    const forget = `${spare}${isRepointed ? "Take" : `${edit}, and take`} it out of state with \`state rm\`.`;
    const back = `Bring ${node} back. A file on shared storage would not have to wait.`;
    return say("file-node-down", `${where}, so the plan fails`, wait ? back : forget);
  }
  if (dependents.length > 0) {
    const ignore = `${wait ? "Or add" : "Add"} the argument that takes its id to those guests' ignore_changes.`;
    const rest = wait || isRepointed ? "" : ` ${edit}.`;
    return say("file-replaces-guests", `${where}, so ${cost}`, [wait, ignore + rest]);
  }
  const updates = readers.length > 0 ? ` and update ${listed(readers)}` : "";
  if (isRepointed) {
    const message = `${where}, so the plan would fetch it to ${configured}${updates}`;
    return [warning("file-node-down", state.address, message, "Read the plan before you apply it.", instance.block)];
  }
  const message = `${where}, so the plan would fetch it again${updates}, and the apply would fail and lose it from state`;
  return say("file-node-down", message, [wait, wait ? `Or ${edit.replace("Set", "set")}.` : `${edit}.`]);
}
