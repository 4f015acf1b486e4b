import { Clusters } from "../../project/clusters.ts";
import { type Survey, USUAL_PARALLELISM } from "../../project/gating.ts";
import type { Project } from "../../project/project.ts";
import { cloneSourceOf, storagesOf } from "../../providers/creation.ts";
import { guestsIn, type PlannedGuest } from "../../providers/planned.ts";
import { readGuestConfig } from "../../pve/guest-config.ts";
import { withNames } from "../../pve/visibility.ts";
import { groupBy, remember, unique } from "../../support/collections.ts";
import { orUserError, UserError } from "../../support/errors.ts";
import type { Plan } from "../../terraform/plan.ts";
import { type Parameters, volumesIn } from "../requests/operations.ts";

/** Each guest in flight polls a node that has three workers. */
const MOST_AT_ONCE = 30;

/**
 * A guest that waits in a queue takes up one of the binary's ten places, so a storage can lie idle while its next guests
 * have not been begun. All may begin at once if no queue can grow longer than it can with ten, since time in a queue counts
 * against the provider's deadline. Undefined wherever that is not certain.
 */
export async function widerParallelism(
  project: Project,
  { throttles }: Survey,
  plan: Plan,
): Promise<number | undefined> {
  const guests = guestsIn(plan).filter(({ action }) => action !== "none");
  const wanted = Math.min(guests.length, MOST_AT_ONCE);
  const isBatch = wanted > USUAL_PARALLELISM && guests.every(({ action }) => action === "create");
  if (!isBatch || throttles.some(({ limit }) => limit < wanted)) return undefined;
  const queues = await queuesOf(project, guests).catch(orUserError);
  if (!queues || queues instanceof UserError) return undefined;
  const longest = Math.max(...[...groupBy(queues, String).values()].map(({ length }) => length));
  return longest <= USUAL_PARALLELISM ? wanted : undefined;
}

/** Each queue once for each guest that may enter it. Undefined unless all are clones of known guests on one cluster. */
async function queuesOf(project: Project, guests: readonly PlannedGuest[]): Promise<string[] | undefined> {
  const [provider, ...others] = unique(guests.map((guest) => guest.provider));
  const blocks = project.providers.filter((block) => block.provider === provider);
  if (!provider || others.length > 0 || blocks.length > 1) return undefined;
  const live = await new Clusters({ env: project.options.env }).read(project.connectionOf(provider, blocks[0]));
  const cluster = await withNames(live.client, live.cluster);
  const configs = new Map<number, Promise<Parameters>>();
  const queues: string[] = [];
  for (const { change, planned } of guests) {
    const named = cloneSourceOf(change.type, change.after ?? {}, project.versionOf(provider).version);
    const candidates = [...cluster.guests.values()].filter(({ vmid, name }) =>
      named?.vmid ? vmid === named.vmid : named && name === named.name,
    );
    const source = candidates.length === 1 ? candidates[0] : candidates.find(({ node }) => node === planned.node);
    if (!source || !planned.node) return undefined;
    const config = await remember(configs, source.vmid, () =>
      readGuestConfig(live.client, source, { withPending: true }),
    );
    const storages = [
      ...volumesIn(config).map(({ storage }) => storage),
      ...storagesOf(change.type, change.after ?? {}),
    ];
    const own = [source.node, planned.node].flatMap((node) =>
      storages.map((name) => (cluster.storages.get(node)?.get(name)?.shared === false ? `${name} on ${node}` : name)),
    );
    queues.push(...unique(own));
  }
  return queues;
}
