// What the forecast asks of the clusters. It only reads, and what it cannot read stops no apply.
import { type LiveCluster, REQUESTS_AT_ONCE } from "../../project/clusters.ts";
import type { Project } from "../../project/project.ts";
import type { PlannedGuest } from "../../providers/planned.ts";
import { type Guest, isOnline } from "../../pve/cluster.ts";
import { readGuestEntries } from "../../pve/guest-config.ts";
import { readGuestStatus } from "../../pve/migration.ts";
import { contentSchema } from "../../pve/volumes.ts";
import { mapConcurrently, remember, unique } from "../../support/collections.ts";
import { orUserError, UserError } from "../../support/errors.ts";
import { isDestroyed } from "../plan/evidence.ts";
import type { Observer } from "../plan/observe.ts";
import type { GuestReading, SeenGuest, StoredVolumes } from "./reading.ts";
import { detachedDrives, ownVolumes } from "./volumes.ts";

type Listing = Promise<Map<string, number> | UserError>;

export class GuestReader {
  private readonly listings = new Map<LiveCluster, Map<string, Listing>>();

  constructor(
    private readonly project: Project,
    private readonly observer: Observer,
  ) {}

  async of(guests: readonly PlannedGuest[]): Promise<Map<PlannedGuest, GuestReading>> {
    const pairs = await mapConcurrently(guests, REQUESTS_AT_ONCE, async (guest) => {
      const seen = await this.guest(guest).catch(orUserError);
      return [guest, seen instanceof UserError ? { whyUnread: seen.problem } : seen] as const;
    });
    return new Map(pairs);
  }

  private async guest(planned: PlannedGuest): Promise<GuestReading> {
    const where = await this.observer.clusterOf(planned.address, planned.provider);
    const { client, cluster } = where;
    const live = cluster.guests.get((planned.found ?? planned.stored)?.vmid ?? 0);
    if (live?.type !== planned.type.kind) return { whyUnread: "the cluster does not list it" };
    if (!isOnline(cluster, live.node)) return { whyUnread: `${live.node} is down` };
    const [entries, { isRunning }] = [await readGuestEntries(client, live), await readGuestStatus(client, live)];
    const { version } = this.project.versionOf(planned.provider);
    const guest = { ...planned, ...entries, version, live, isRunning };
    return { guest, volumes: await this.volumes(guest, where) };
  }

  private async volumes(guest: SeenGuest, where: LiveCluster): Promise<StoredVolumes> {
    const { live, type, change } = guest;
    const storages = [...(where.cluster.storages.get(live.node)?.values() ?? [])];
    const drives = isDestroyed(guest) ? ownVolumes(guest) : detachedDrives(guest);
    const isSwept = isDestroyed(guest) && type.updates?.freesUnreferenced?.(change.before ?? {});
    const names = unique([
      ...drives.map(({ drive }) => drive.volume.replace(/:.*/s, "")),
      ...storages.flatMap(({ name, available, content }) =>
        isSwept && available && content.includes("images") ? name : [],
      ),
    ]);
    const [sizes, unread] = [new Map<string, number>(), [] as string[]];
    for (const name of names) {
      const isShared = storages.some((each) => each.name === name && each.shared);
      const listing = await this.listing(where, live, name, isShared);
      if (listing instanceof UserError) unread.push(name);
      else for (const [volume, size] of listing) sizes.set(volume, size);
    }
    return { sizes, unread };
  }

  /** One request for each storage, however many guests go. */
  private listing(where: LiveCluster, { node, type }: Guest, storage: string, isShared: boolean): Listing {
    const content = type === "lxc" ? "rootdir" : "images";
    const known = remember(this.listings, where, () => new Map<string, Listing>());
    return remember(known, [isShared || node, storage, content].join(), () =>
      where.client
        .get(["nodes", node, "storage", storage, "content"], contentSchema, { content })
        .then((volumes) => new Map(volumes.map(({ volid, size }) => [volid, size ?? 0])), orUserError),
    );
  }
}
