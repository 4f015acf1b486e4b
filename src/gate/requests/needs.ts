import * as z from "zod/mini";
import { optionalNumber, optionalText } from "../../pve/schemas.ts";
import { remember, unique } from "../../support/collections.ts";
import type { Pace } from "../scheduling/pace.ts";
import type { Need } from "../scheduling/queue.ts";
import { type Ask, read } from "./api.ts";
import { type Effects, effectsOf, type GuestWrite, type Lookups, type Parameters } from "./operations.ts";

const configSchema = z.record(z.string(), z.coerce.string());
const powerSchema = z.object({ status: z.string() });
const storagesSchema = z.array(z.object({ storage: z.string(), type: optionalText, shared: optionalNumber }));

/** Works out which lanes the writes to one cluster need. */
export class Needs {
  readonly #storages = new Map<string, Promise<z.infer<typeof storagesSchema> | undefined>>();

  /** @param cluster Keeps its lanes apart from those of other clusters. */
  constructor(
    private readonly cluster: string,
    private readonly paceOf: (storage: string, label: string) => Pace,
  ) {}

  async of(write: GuestWrite, parameters: Parameters, ask: Ask): Promise<{ effects: Effects; claims: Need[] }> {
    const guest = `/nodes/${write.node}/${write.type}/${write.vmid}`;
    const lookups: Lookups = {
      config: () => read(ask, `${guest}/config`, configSchema),
      isStopped: async () => (await read(ask, `${guest}/status/current`, powerSchema))?.status === "stopped",
      storage: (name) => this.#storage(write.node, name, ask),
    };
    const effects = await effectsOf(write, parameters, lookups);
    const { copies, locks, vmid, source } = effects;
    const onStorages = await Promise.all([
      ...unique(copies).map((name) => this.#storageNeed("copy", effects, name, ask)),
      ...unique(locks)
        .filter((name) => !copies.includes(name))
        .map((name) => this.#storageNeed("lock", effects, name, ask)),
    ]);
    const onSource = source && source.vmid !== vmid ? [this.#guestNeed(source.vmid, source.isShared)] : [];
    return { effects, claims: [...onStorages, ...onSource, this.#guestNeed(vmid, false)] };
  }

  /** What the credentials may not see counts as shared, and as one storage: that costs time but never a collision. */
  async #storageNeed(kind: "copy" | "lock", effects: Effects, name: string | undefined, ask: Ask): Promise<Need> {
    const { node, bytes } = effects;
    const isLocal = name !== undefined && (await this.#storage(node, name, ask))?.shared === false;
    const label = isLocal ? `${name} on ${node}` : (name ?? "unknown storage");
    const pace = this.paceOf(name ?? "", label);
    const [copyLane, lockLane] = [`${this.cluster} copy ${label}`, `${this.cluster} lock ${label}`];
    // PVE's lock is unfair, so copies that follow each other could keep it from a short write for ever.
    if (kind === "copy") {
      return {
        kind,
        label,
        pace,
        lane: copyLane,
        avoids: lockLane,
        get limit(): number {
          return bytes ? pace.places : pace.blindLimit;
        },
        get usualLimit(): number {
          return bytes ? pace.limit : pace.blindLimit;
        },
      };
    }
    return {
      kind,
      label,
      pace,
      lane: lockLane,
      limit: 1,
      get avoids(): string | undefined {
        return pace.tuning.isLockBusy ? copyLane : undefined;
      },
    };
  }

  #guestNeed(vmid: number, isShared: boolean): Need {
    const label = `guest ${vmid}`;
    return { kind: "guest", label, limit: isShared ? Number.POSITIVE_INFINITY : 1, lane: `${this.cluster} ${label}` };
  }

  async #storage(node: string, name: string, ask: Ask): ReturnType<Lookups["storage"]> {
    const path = `/nodes/${encodeURIComponent(node)}/storage`;
    const storages = await remember(this.#storages, node, () => read(ask, path, storagesSchema));
    const storage = storages?.find((entry) => entry.storage === name);
    // The run may be about to add it.
    if (!storage) this.#storages.delete(node);
    return storage && { shared: storage.shared === 1, type: storage.type ?? "" };
  }
}
