import { type Cluster, isOnline } from "../pve/cluster.ts";
import { type Advice, cure, tfpx } from "../support/cure.ts";
import { type Diagnostic, problem } from "../support/diagnostic.ts";
import { ifPossible, orUserError, UserError } from "../support/errors.ts";
import { Clusters } from "./clusters.ts";
import { type ManagedGuest, managedGuests } from "./guests.ts";
import type { Project } from "./project.ts";

const SINCE = "while tfpx was planning";

function aboutGuest({ address, stored }: ManagedGuest, before: Cluster, now: Cluster): Diagnostic[] {
  const [from, to] = [before, now].map(({ guests }) => guests.get(stored.vmid)?.node);
  const changed = (what: string, advice: Advice): Diagnostic[] => [
    problem("changed-meanwhile", address, `${what} ${SINCE}`, advice),
  ];
  if (!from) return [];
  if (!to) return changed("it left the cluster", cure`Run ${tfpx("sync-nodes")}, which says what became of it.`);
  if (from !== to) return changed(`it moved from ${from} to ${to}`, cure`Run ${tfpx("sync-nodes", "--verify")}.`);
  if (isOnline(now, to) || !isOnline(before, to)) return [];
  return changed(`its node ${to} went down`, "Run tfpx again when that node is back, or the guest has been recovered.");
}

/**
 * Looks at a root module's clusters, and gives a function that says what has happened to them since. A diagnostic without
 * an address concerns a whole cluster. One that cannot be read at first gives nothing to compare with.
 */
export async function watchClusters(project: Project): Promise<() => Promise<Diagnostic[]>> {
  const guests = (ifPossible(() => managedGuests(project)) ?? []).map((guest) => ({
    guest,
    connection: ifPossible(() => project.connectionFor(guest.provider, guest.instance, guest.state.provider)),
  }));
  const ofBlocks = project.providers.map((block) => ifPossible(() => project.connectionOf(block.provider, block)));
  const all = [...guests.map(({ connection }) => connection), ...ofBlocks].filter((each) => each !== undefined);
  const connections = [...new Map(all.map((each) => [each.key, each])).values()];
  const look = (): Promise<(Cluster | UserError)[]> => {
    const clusters = new Clusters(project.options);
    return Promise.all(connections.map((each) => clusters.read(each).then(({ cluster }) => cluster, orUserError)));
  };
  const first = await look();
  return async () =>
    (await look()).flatMap((now, index) => {
      const before = first[index];
      if (!before || before instanceof UserError) return [];
      if (now instanceof UserError) {
        const message = `the cluster stopped answering ${SINCE}: ${now.message}`;
        return problem("changed-meanwhile", undefined, message, "Run tfpx again with --verify when it is back.");
      }
      return guests
        .filter(({ connection }) => connection?.key === connections[index]?.key)
        .flatMap(({ guest }) => aboutGuest(guest, before, now));
    });
}
