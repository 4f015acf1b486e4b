// Ends a rebuild by what state has: after an apply, and before the plan that follows an interruption.
import { Clusters } from "../../project/clusters.ts";
import { managedGuests } from "../../project/guests.ts";
import { describeHeld, findHeldIn, howToFinish, whereabouts } from "../../project/keeping/held.ts";
import { KeepJournal } from "../../project/keeping/journal.ts";
import type { Project } from "../../project/project.ts";
import { type Diagnostic, problem } from "../../support/diagnostic.ts";
import { orUserError, UserError } from "../../support/errors.ts";
import type { State } from "../../terraform/state.ts";
import { Holder } from "./holder.ts";
import { Rebuild, type Reporter } from "./rebuild.ts";

export interface Circumstances {
  readonly state: State | undefined;
  /** This run's apply has made the guest that state has. */
  readonly isFresh: boolean;
  /** A plan is to follow, to which a half-built guest outside state would be a stranger in its way. */
  readonly clearsAway: boolean;
}

/** A provider that is cut off while it creates a guest never puts it in state. */
async function destroyHalfBuilt(rebuild: Rebuild, owned: ReadonlySet<number>): Promise<void> {
  const { holder } = rebuild;
  const { unused } = holder.record;
  const guest = unused && !owned.has(unused.vmid) ? await holder.find(unused.vmid) : undefined;
  if (!guest) return;
  const { lock, protection } = await guest.config();
  if (lock === "clone" || lock === "create")
    throw new UserError(`${guest.name} is still being created`, "Wait until its task has ended.");
  if (lock || protection === "1") return;
  if (!(await rebuild.isUnused(guest)) && !(await rebuild.hasOnlyBooted(guest))) return;
  rebuild.say(`destroying ${guest.name}, which the interrupted apply made and left outside state`);
  await guest.task("delete", [], { purge: 1 });
}

/**
 * Gives the volumes to the guest that state has for the address. If that is none, or one that the next apply destroys,
 * they stay with the holder. Resolves to whether the rebuild has ended.
 */
export async function settle(rebuild: Rebuild, { state, isFresh, clearsAway }: Circumstances): Promise<boolean> {
  const { address, previousAddress, lineage } = rebuild.holder.record;
  await rebuild.concludeMoves();
  const old = await rebuild.findOld();
  if (old) {
    await rebuild.giveBack(old);
    await rebuild.finish(old);
    return true;
  }
  const guests = state?.lineage === lineage ? managedGuests({ state, instanceOf: () => undefined }) : [];
  const own = [address, previousAddress].map((wanted) => guests.find((each) => each.address === wanted)).find(Boolean);
  const heir = own && !own.state.tainted ? await rebuild.findSame(own.stored) : undefined;
  if (heir) {
    await rebuild.handOver(heir, { isFresh });
    await rebuild.finish(heir);
    return true;
  }
  await rebuild.park();
  // State may still have the old guest, whose VMID the half-built one has.
  const owned = guests.filter((each) => each !== own || each.state.tainted).map(({ stored }) => stored.vmid);
  if (clearsAway && state?.lineage === lineage) await destroyHalfBuilt(rebuild, new Set(owned));
  await rebuild.holder.release();
  return false;
}

/** Says where the volumes of an unfinished rebuild are, and lets a later run take it over. */
export async function leaveUnfinished({ holder }: Rebuild, failure?: UserError): Promise<Diagnostic> {
  if (!holder.record.run.isOver) await holder.release().catch(orUserError);
  const { record } = holder;
  const finish = howToFinish({ record, isBusy: false }, { isReachable: true });
  const where = whereabouts({ record });
  return failure
    ? problem("volumes-held", record.address, `${failure.message}, so the rebuild is unfinished: ${where}`, [
        ...failure.cures,
        finish,
      ])
    : problem("volumes-held", record.address, `the rebuild is unfinished: ${where}`, finish);
}

interface Permissions {
  /** From a run that is not known to have ended. */
  mayTakeOver(address: string): boolean;
  mayRestart(address: string): boolean;
}

/** Resolves to whether there was any unfinished rebuild. Throws if one can be neither ended nor left with its holder. */
export async function settleEarlier(
  project: Project,
  { mayTakeOver, mayRestart }: Permissions,
  reporter: Reporter,
): Promise<boolean> {
  const journal = new KeepJournal(project.options.directory);
  const { held, spent } = await findHeldIn(project, new Clusters({ env: project.options.env }));
  for (const record of spent) journal.remove(record);
  for (const each of held) {
    const { record, live, isBusy } = each;
    if (!live || (isBusy && !mayTakeOver(record.address)) || !mayRestart(record.address))
      throw new UserError(`${record.address}: ${describeHeld(each)}`, howToFinish(each), { code: "volumes-held" });
    const rebuild = new Rebuild(new Holder(live.where.client, record, journal, record), reporter);
    rebuild.say("going on with the rebuild that an earlier run left unfinished");
    try {
      await rebuild.holder.save();
      await settle(rebuild, { state: project.state, isFresh: false, clearsAway: true });
    } catch (error) {
      const { message, cures } = await leaveUnfinished(rebuild, orUserError(error));
      throw new UserError(`${record.address}: ${message}`, cures, { code: "volumes-held" });
    }
  }
  return held.length > 0;
}
