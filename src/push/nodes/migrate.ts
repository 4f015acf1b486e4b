import type { PveClient } from "../../pve/client.ts";
import { type Cluster, type Guest, readCluster } from "../../pve/cluster.ts";
import { type MigrationTask, readGuestStatus, readMigrationTasks, requestMigration } from "../../pve/migration.ts";
import { failureOf, poll, readExitStatus } from "../../pve/tasks.ts";
import { orUserError, UserError } from "../../support/errors.ts";
import { type FoundGuest, findAgain, movedMeanwhile } from "../identity.ts";
import { isRefusal, type StepResult } from "../outcome.ts";
import { taskProgress } from "../progress.ts";
import { localVolumes } from "./obstacles.ts";
import { convoyOf, restarts, type Step, Surveyor } from "./steps.ts";

/** HA's manager and the node's own each take a round of ten seconds, before a move and again before a start. */
const HA_ROUNDS_MS = 90_000;
/** A request that reached its node has a task by then. */
const LOST_REPLY_MS = 5_000;

export interface Watch {
  /** For each migration. */
  readonly timeoutMs: number;
  report(address: string, news: string): void;
}

interface Look {
  readonly cluster: Cluster;
  readonly tasks: readonly MigrationTask[];
}

/** Tasks first, so that the guests are at least as far on as the tasks say. */
async function look(client: PveClient): Promise<Look> {
  const tasks = await readMigrationTasks(client);
  return { tasks, cluster: await readCluster(client) };
}

/** A dead node's tasks are listed as it left them. */
function runningTask({ cluster, tasks }: Look, vmid: number): MigrationTask | undefined {
  return tasks.find((task) => task.vmid === vmid && !task.exitStatus && cluster.nodes.get(task.node)?.online);
}

function isMovedByHa(guest: Guest | undefined): boolean {
  return /^(migrate|relocate|request_start_balance)$/.test(guest?.haState ?? "");
}

/** A `lock` alone is no sign: a container has none while it shuts down and starts, and a crash leaves one behind. */
function isUnderWay(now: Look, vmid: number): boolean {
  return !!runningTask(now, vmid) || isMovedByHa(now.cluster.guests.get(vmid));
}

/** Waits for the migrations of these guests that are under way, as after a run that was killed. True if there were any. */
export async function awaitArrivals(guests: readonly FoundGuest[], { timeoutMs, report }: Watch): Promise<boolean> {
  const awaited = new Set<FoundGuest>();
  for (const client of new Set(guests.map((each) => each.client))) {
    await poll(async () => {
      const now = await look(client);
      const moving = guests.filter((each) => each.client === client && isUnderWay(now, each.live.vmid));
      for (const each of moving.filter((guest) => !awaited.has(guest))) {
        awaited.add(each);
        report(each.guest.address, "waiting for the migration that is under way");
      }
      return moving.length === 0 || undefined;
    }, timeoutMs);
  }
  return awaited.size > 0;
}

/** How a migration was asked for. With neither a task nor an error, PVE did the work at once. */
interface Request {
  readonly upid?: string | undefined;
  /** Its reply was lost. */
  readonly error?: UserError | undefined;
  /** The tasks that were listed before it. */
  readonly earlier: ReadonlySet<string>;
}

/** Ends when the guest has come to rest. Where it is then decides, whatever the replies and the tasks have said. */
async function follow(step: Step, { upid, error, earlier }: Request, watch: Watch): Promise<StepResult> {
  const [{ client }, { vmid }, { to, ha }] = [step.target, step.guest, step];
  const progress = taskProgress(client, (news) => watch.report(step.target.guest.address, news), "waiting for HA");
  const startsBy = Date.now() + (ha ? HA_ROUNDS_MS : LOST_REPLY_MS);
  let hasStarted = false;
  const result = await poll(async (): Promise<StepResult | undefined> => {
    const exitStatus = upid && (await readExitStatus(client, upid));
    const now = await look(client);
    const guest = now.cluster.guests.get(vmid);
    const tasks = now.tasks.filter((task) => task.vmid === vmid && !earlier.has(task.upid));
    hasStarted ||= tasks.length > 0 || isMovedByHa(guest) || (!!upid && !ha);
    if (!now.cluster.quorate || (upid && !exitStatus) || isUnderWay(now, vmid)) {
      await progress(runningTask(now, vmid)?.upid);
      return undefined;
    }
    const ended = [{ upid, exitStatus }, ...tasks];
    const [failure] = ended.flatMap(
      (task) => (task.upid && task.exitStatus && failureOf(task.upid, task.exitStatus)) || [],
    );
    if (guest?.node === to)
      return guest.lock === "migrate" && !failure ? undefined : { status: "done", error: failure };
    if (failure || hasStarted) {
      const where = guest ? `it is on ${guest.node}` : "it is no longer listed";
      const advice = failure?.cures ?? `Read the task log of ${step.guest.node}.`;
      return {
        status: "failed",
        error: new UserError(`${where}; ${failure?.message ?? "the move has ended"}`, advice),
      };
    }
    await progress();
    if (Date.now() < startsBy) return undefined;
    const silence = new UserError("HA has taken the request, but has not acted on it", "Look under Datacenter > HA.");
    return { status: "unknown", error: error ?? silence };
  }, watch.timeoutMs);
  const late = `it has not come to rest after ${Math.round(watch.timeoutMs / 1000)} s, and tfpx has stopped nothing`;
  return result ?? { status: "unknown", error: new UserError(late, "A larger --wait gives it more time.") };
}

/** HA starts a container a round after it has moved it. */
async function checkRunning({ target, guest, to, isRunning, ha }: Step, watch: Watch): Promise<UserError | undefined> {
  const runs = async (): Promise<true | undefined> =>
    (await readGuestStatus(target.client, { ...guest, node: to })).isRunning || undefined;
  if (!isRunning || (await poll(runs, Math.min(watch.timeoutMs, ha ? HA_ROUNDS_MS : LOST_REPLY_MS)))) return undefined;
  return new UserError(`it ran before, and does not run on ${to}`, `Read the task log of ${to}, and start it.`);
}

/** The step as things stand now, or undefined if the guest is there already, as when HA took it along with another. */
async function recheck(step: Step, all: readonly Step[], watch: Watch): Promise<Step | undefined> {
  const { target, to } = step;
  await awaitArrivals([target], watch);
  const now = await findAgain(target, await readCluster(target.client));
  if (now.live.node === to) return undefined;
  if (now.live.node !== step.guest.node) throw movedMeanwhile(now.live.node);
  const convoy = convoyOf(
    target,
    [],
    all.map((each) => ({ ...each.target, nodes: [each.to] })),
  );
  const fresh = await new Surveyor().choose({ ...now, nodes: [to] }, convoy);
  if (Array.isArray(fresh)) {
    const [reasons, advice] = [fresh.map((each) => each.reason), fresh.map((each) => each.advice)];
    throw new UserError(reasons.join("; "), advice);
  }
  if (restarts(fresh) && !restarts(step))
    throw new UserError("it has been started meanwhile", "Shut it down again, or pass --restart.");
  return fresh;
}

async function migrate(planned: Step, all: readonly Step[], watch: Watch): Promise<StepResult> {
  const { client, guest } = planned.target;
  let status: StepResult["status"] = "not-started";
  try {
    const step = await recheck(planned, all, watch);
    if (!step) return { status: "done" };
    const earlier = new Set((await readMigrationTasks(client)).map(({ upid }) => upid));
    watch.report(guest.address, `migrating to ${step.to}`);
    const how = { isRunning: step.isRunning, hasLocalDisks: localVolumes(step).length > 0 };
    const reply = await requestMigration(client, step.guest, step.to, how).catch(orUserError);
    if (reply instanceof UserError && isRefusal(reply)) return { status: "failed", error: reply };
    status = "unknown";
    const request = reply instanceof UserError ? { error: reply } : { upid: reply ?? undefined };
    const result = await follow(step, { ...request, earlier }, watch);
    if (result.status !== "done") return result;
    status = "done";
    return { status, error: result.error ?? (await checkRunning(step, watch)) };
  } catch (error) {
    return { status, error: orUserError(error) };
  }
}

/** One at a time, each checked again just before it starts. None starts while another may still be under way. */
export async function carryOut(steps: readonly Step[], watch: Watch): Promise<Map<Step, StepResult>> {
  const results = new Map<Step, StepResult>();
  let isInDoubt = false;
  for (const step of steps) {
    const result: StepResult = isInDoubt ? { status: "not-started" } : await migrate(step, steps, watch);
    results.set(step, result);
    isInDoubt ||= result.status === "unknown";
    if (result.status === "done") watch.report(step.target.guest.address, `arrived on ${step.to}`);
  }
  return results;
}
