import { relative } from "node:path";
import { guestTypeOf } from "../providers/registry.ts";
import { groupBy, mapConcurrently, remember } from "../support/collections.ts";
import { type Diagnostic, warning } from "../support/diagnostic.ts";
import { attempt, UserError } from "../support/errors.ts";
import { without } from "../support/io.ts";
import { Binary } from "../terraform/binary.ts";
import type { State } from "../terraform/state.ts";
import { DEFAULT_WORKSPACE } from "../terraform/workspaces.ts";
import { type LiveCluster, REQUESTS_AT_ONCE } from "./clusters.ts";
import { compareWithLive } from "./identities.ts";
import type { GuestDescription } from "./matching.ts";
import { type RootModule, repositoryOf } from "./neighbours.ts";
import { readStates } from "./other-states.ts";

/** An address in another state. */
export interface Owner {
  readonly address: string;
  /** Such as `workspace "lab"` or `the root module ../db`. */
  readonly label: string;
  /** Present if it is another workspace of this root module. */
  readonly workspace?: string | undefined;
}

export interface Ownership {
  readonly owners: ReadonlyMap<number, Owner>;
  /** A warning for each state that could not be read. */
  readonly unread: readonly Diagnostic[];
}

type OwnRoot = RootModule & { readonly state?: State | undefined };

type StoredEntry = Owner & GuestDescription & { readonly node: string };

interface OtherEntries {
  readonly entries: ReadonlyMap<number | undefined, StoredEntry[]>;
  readonly unread: readonly Diagnostic[];
}

const otherEntries = new WeakMap<OwnRoot, Promise<OtherEntries>>();

function entriesOf({ instances }: State, place: Omit<Owner, "address">): StoredEntry[] {
  return instances.flatMap(({ mode, type, attributes, address }) => {
    const guestType = mode === "managed" ? guestTypeOf(type) : undefined;
    const stored = guestType?.read(attributes);
    return guestType && stored ? { ...stored, kind: guestType.kind, address, ...place } : [];
  });
}

function labelOf(path: string, workspace: string | undefined): string {
  if (!path) return workspace ? `workspace "${workspace}"` : "the other workspaces";
  return `${workspace && workspace !== DEFAULT_WORKSPACE ? `workspace "${workspace}" of ` : ""}the root module ${path}`;
}

async function readOtherEntries(root: OwnRoot): Promise<OtherEntries> {
  const { options, files, configuration, state: own } = root;
  // What was set for this run says nothing about how the others are run.
  const env = without(options.env, /^TF_(VAR_|DATA_DIR|CLI_ARGS)/);
  const binary = new Binary(options).name === "terragrunt" ? undefined : options.binary;
  const repository = attempt(() => repositoryOf(root));
  const roots = new Set([options.directory, ...(repository instanceof UserError ? [] : repository.roots)]);
  const found = await mapConcurrently([...roots], REQUESTS_AT_ONCE, async (directory) => {
    const states = await (directory === options.directory
      ? readStates(files, options, configuration.deployment.workspace)
      : readStates(files, { directory, env, binary, cwd: options.cwd }));
    const path = relative(options.directory, directory);
    return states.map(({ workspace, state }) => ({
      state,
      label: labelOf(path, workspace),
      workspace: path ? undefined : workspace,
    }));
  });
  const [entries, unread]: [StoredEntry[][], Diagnostic[]] = [[], []];
  const unsearched =
    repository instanceof UserError
      ? [{ state: repository, label: "the other root modules", workspace: undefined }]
      : [];
  for (const { state, label, workspace } of [...found.flat(), ...unsearched]) {
    if (state instanceof UserError) {
      const message = `The state of ${label} was not searched for owners: ${state.message}`;
      unread.push(
        warning("state-not-read", undefined, message, "If it may manage guests of this cluster, look there."),
      );
    } else if (state && (state.lineage !== own?.lineage || state.serial !== own.serial || !own.lineage)) {
      entries.push(entriesOf(state, { label, workspace }));
    }
  }
  return { entries: groupBy(entries.flat(), ({ vmid }) => vmid), unread };
}

/**
 * Which of these guests the other workspaces and the repository's other root modules have in state. It reads all those
 * states, once, so ask only when it matters. Another cluster's guest with the same VMID is told apart by its UUID or
 * MAC addresses, or else by its node, so that no credentials go to a neighbour's endpoint.
 */
export async function ownersElsewhere(root: OwnRoot, where: LiveCluster, vmids: readonly number[]): Promise<Ownership> {
  const owners = new Map<number, Owner>();
  if (vmids.length === 0) return { owners, unread: [] };
  const { entries, unread } = await remember(otherEntries, root, () => readOtherEntries(root));
  const { guests, nodes } = where.cluster;
  // Such an entry's guest may have been restored under another VMID.
  const lost = [...entries.values()].flat().filter(({ vmid = 0, node }) => !guests.has(vmid) && nodes.has(node));
  await mapConcurrently(vmids, REQUESTS_AT_ONCE, async (vmid) => {
    const guest = guests.get(vmid);
    for (const entry of [...(entries.get(vmid) ?? []), ...(guest ? lost : [])]) {
      const found = guest && (await compareWithLive(entry, where, guest));
      const fitsByLabel = entry.vmid === vmid ? nodes.has(entry.node) : found?.verdict === "unknown";
      const isOwner = found && found.by !== "label" ? found.verdict === "same" : fitsByLabel;
      if (isOwner && !owners.has(vmid))
        owners.set(vmid, { address: entry.address, label: entry.label, workspace: entry.workspace });
    }
  });
  return { owners, unread };
}
