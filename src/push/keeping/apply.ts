// Keeping data around one run of the binary's apply.
import type { KeepJournal } from "../../project/keeping/journal.ts";
import type { KeepOrder } from "../../project/keeping/order.ts";
import { recordIn } from "../../project/keeping/record.ts";
import type { Guest } from "../../pve/cluster.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { orUserError, UserError } from "../../support/errors.ts";
import type { State } from "../../terraform/state.ts";
import { Holder } from "./holder.ts";
import { Rebuild, type Reporter } from "./rebuild.ts";
import { leaveUnfinished, settle } from "./settle.ts";

/** What a provider is about to ask of a guest. */
export interface ProviderRequest extends Pick<Guest, "type" | "node" | "vmid"> {
  readonly action: string;
  readonly parameters: Readonly<Record<string, string | undefined>>;
}

/** For a request that creates a guest and starts it too. */
interface HeldStart {
  readonly without: readonly string[];
  afterwards(): Promise<void>;
}

interface Job {
  readonly order: KeepOrder;
  readonly rebuild: Rebuild;
  /** The VMID under which this apply has created the new guest. */
  created?: number;
  /** Ends when all that providers' requests have set off so far has. */
  busy: Promise<void>;
  isHanded?: boolean;
}

export class KeepingApply {
  readonly #jobs: Job[] = [];
  #isConcluding = false;

  constructor(
    private readonly orders: readonly KeepOrder[],
    private readonly journal: KeepJournal,
    private readonly reporter: Reporter,
  ) {}

  /** Makes every holder before it stops any guest. Resolves to what went wrong; `conclude` then undoes the rest. */
  async prepare(interrupted: AbortSignal): Promise<Diagnostic | undefined> {
    let address: string | undefined;
    try {
      for (const order of this.orders) {
        ({ address } = order.record);
        const holder = new Holder(order.client, order.record, this.journal, order.resumes);
        this.#jobs.push({ order, rebuild: new Rebuild(holder, this.reporter), busy: Promise.resolve() });
        await (order.resumes ? holder.save() : holder.create(order.parameters));
      }
      for (const { rebuild } of this.#jobs) {
        ({ address } = rebuild.holder.record);
        await rebuild.park(interrupted);
      }
      return undefined;
    } catch (error) {
      const { message, cures } = orUserError(error);
      return problem("keeping-failed", address, `the plan was not applied, because ${message}`, [
        ...cures.map(({ text }) => text),
        "Then run the same command again.",
      ]);
    }
  }

  /** To be awaited before each request of a provider. If it rejects, the request must not be sent. */
  async before(request: ProviderRequest): Promise<HeldStart | undefined> {
    const { action, type, vmid } = request;
    const creates = action === "create" || action === "clone";
    // After a failure, the VMID may go to another guest.
    for (const job of this.#jobs) if (creates && job.created === vmid && !job.isHanded) job.created = undefined;
    for (const job of this.#isConcluding ? [] : this.#jobs.filter(({ order }) => order.record.kind === type)) {
      // The old guest runs again only if it has got its volumes back.
      const stopsOld = action === "stop" && vmid === job.order.record.old.vmid && job.created === undefined;
      if (action === "destroy" || stopsOld) await inTurn(job, () => confirmParked(job, vmid));
      else if (action === "start" && job.created === vmid) await inTurn(job, () => handOver(job, vmid));
      else if (creates && isHeir(job, request)) return noteCreation(job, request);
    }
    return undefined;
  }

  /** @param isApplied Whether the apply has ended well. Resolves to a problem for each rebuild that stays unfinished. */
  async conclude(readState: () => Promise<State | undefined>, isApplied: boolean): Promise<Diagnostic[]> {
    this.#isConcluding = true;
    await Promise.all(this.#jobs.map(({ busy }) => busy));
    const state = await readState().catch(orUserError);
    const problems: Diagnostic[] = [];
    for (const job of this.#jobs) {
      const { rebuild, created } = job;
      const isEnded = await (async () => {
        if (!(await wasMade(rebuild.holder))) return true;
        if (state instanceof UserError) throw state;
        return settle(rebuild, { state, isFresh: isApplied || created !== undefined, clearsAway: false });
      })().catch(orUserError);
      if (isEnded !== true) problems.push(await leaveUnfinished(rebuild, isEnded || undefined));
    }
    return problems;
  }
}

/** A request to create it may have failed, or have lost to another run's. */
async function wasMade(holder: Holder): Promise<boolean> {
  const { vmid } = holder.record.holder;
  if (holder.isMade) return true;
  const config = await (await holder.find(vmid))?.config();
  if (config?.lock) throw new UserError(`the holder ${vmid} is still being made`, "Wait until that has ended.");
  const isOurs = recordIn(config?.description, vmid)?.run.id === holder.record.run.id;
  if (!isOurs) holder.forget();
  return isOurs;
}

/** A provider may ask again while its first request is still held. */
function inTurn(job: Job, work: () => Promise<void>): Promise<void> {
  const turn = job.busy.then(work);
  job.busy = turn.catch(() => {});
  return turn;
}

function isHeir({ order: { heir }, isHanded }: Job, { vmid, parameters }: ProviderRequest): boolean {
  if (!heir || isHanded) return false;
  const name = parameters.name ?? parameters.hostname;
  const fitsName = !!name && name.toLowerCase() === heir.name?.toLowerCase();
  return heir.vmid ? heir.vmid === vmid && (fitsName || !name || !heir.name) : fitsName && !heir.others.includes(vmid);
}

async function noteCreation(job: Job, { vmid, node, parameters }: ProviderRequest): Promise<HeldStart | undefined> {
  const { rebuild } = job;
  const starts = /^(1|on|yes|true)$/i.test(parameters.start ?? "");
  await inTurn(job, () => {
    rebuild.forgetHeir();
    rebuild.holder.record.stopped = starts ? vmid : undefined;
    return rebuild.noteUnused({ vmid, node: parameters.target ?? node, name: parameters.name ?? parameters.hostname });
  });
  job.created = vmid;
  async function start(): Promise<void> {
    // If this fails, so does the creation. A provider that read the guest with an empty slot could store that for good.
    await handOver(job, vmid);
    if (!job.isHanded) return;
    // The guest is whole and belongs in state. `conclude` tries the start again, and reports it.
    await (async () => (await rebuild.holder.find(vmid))?.start())().catch(orUserError);
  }
  const afterwards = (): Promise<void> => inTurn(job, start);
  return starts ? { without: ["start"], afterwards } : undefined;
}

async function handOver(job: Job, vmid: number): Promise<void> {
  const { rebuild } = job;
  const heir = job.isHanded ? undefined : await rebuild.holder.find(vmid);
  const { name } = job.order.heir ?? {};
  if (!heir || (name && name.toLowerCase() !== (await heir.describe()).name?.toLowerCase())) return;
  await rebuild.handOver(heir, { isFresh: true });
  job.isHanded = true;
}

/** The last look before a destruction: another run may have taken over, and given the volumes back. */
async function confirmParked({ rebuild, created }: Job, vmid: number): Promise<void> {
  const { holder } = rebuild;
  if (![holder.record.old.vmid, holder.record.heir?.vmid, created].includes(vmid)) return;
  await holder.read();
  const owner = holder.record.heir ?? holder.record.old;
  if (owner.vmid === vmid && !rebuild.isAllParked)
    throw new UserError(
      `guest ${vmid} was not destroyed, because it has volumes that are to be kept`,
      "Run the same command again.",
    );
}
