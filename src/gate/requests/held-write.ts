import * as z from "zod/mini";
import { contentSchema } from "../../pve/volumes.ts";
import { unique } from "../../support/collections.ts";
import { UserError } from "../../support/errors.ts";
import { listed } from "../../support/text.ts";
import { duration } from "../scheduling/progress.ts";
import type { Queue, Work } from "../scheduling/queue.ts";
import { type Ask, isLost, type Reply, read, reasonOf } from "./api.ts";
import { LostReply } from "./lost-reply.ts";
import type { Effects, GuestWrite } from "./operations.ts";
import { endOf, FollowedClone, lockIn, pause, type TaskWatch, upidIn } from "./tasks.ts";

/** One request, between its client and the cluster. */
export interface Exchange {
  readonly write: GuestWrite;
  /** Rejects if no reply came, and with a `UserError` if nothing was sent. */
  send(): Promise<Reply>;
  answer(reply: Reply): void;
  readonly ask: Ask;
  /** Fires if the client hangs up before it has its answer. */
  readonly hungUp: AbortSignal;
}

/** What the writes of one run share. */
export interface Run extends TaskWatch {
  readonly queue: Queue;
  repeats: number;
}

/** A write that waits for its lanes and holds them until its task has ended. A clone that meets a lock is repeated. */
export class HeldWrite {
  /** Set once the client has a task to poll in place of a request to wait on. */
  #followed: FollowedClone | undefined;
  /** The latest reply that the client has not been given. */
  #withheld: Reply | undefined;

  constructor(
    private readonly work: Work,
    private readonly effects: Effects,
    private readonly exchange: Exchange,
    private readonly run: Run,
  ) {}

  async carryOut(): Promise<void> {
    const { run, work, exchange } = this;
    const abandoned = AbortSignal.any([exchange.hungUp, run.closed]);
    const pauses = this.effects.source ? [...run.patience.repeatPausesMs] : [];
    try {
      for (;;) {
        const failure = await run.queue.hold(work, abandoned, () => this.#attempt());
        if (failure === undefined || !lockIn(failure) || !this.effects.source) break;
        if (!(await this.#prepareRepeat(failure, pauses.shift(), abandoned))) break;
      }
      if (this.#withheld && !this.#followed) exchange.answer(this.#withheld);
    } finally {
      if (this.#followed) this.#followed.mayRepeat = false;
    }
  }

  /** How it ended, in PVE's words. Undefined where that is unknown, so that it must not be repeated. */
  async #attempt(): Promise<string | undefined> {
    const { run, exchange } = this;
    if (this.#followed && !(await this.#followed.isAwaited(run.patience, run.closed))) return undefined;
    if (this.#followed || this.#withheld) run.repeats++;
    const reply = await this.#send();
    const upid = upidIn(reply);
    this.#withheld = upid ? undefined : reply;
    if (!upid) return reply.status === 500 ? reasonOf(reply) : undefined;
    this.#follow(upid, reply);
    const ending = await endOf(upid, exchange.ask, run.patience, run.closed);
    if (ending === undefined && !run.closed.aborted) {
      run.say(`warning: lost sight of the task that is ${this.work.verb} ${this.work.subject}; the queue moves on`);
      await new LostReply(exchange.write, this.effects, exchange.ask, run).nameGuest();
    }
    if (lockIn(ending ?? "") === "storage") this.#lowerLimits();
    return ending;
  }

  /** Without an answer from the node, the write may be running all the same, so its lanes are held until it is not. */
  async #send(): Promise<Reply> {
    const { work, effects, exchange, run } = this;
    const outlast = (): Promise<void> =>
      new LostReply(exchange.write, effects, exchange.ask, run).awaitEnd(`${work.verb} ${work.subject}`);
    const reply = await exchange.send().catch(async (error: unknown) => {
      if (!(error instanceof UserError || run.closed.aborted)) await outlast();
      throw error;
    });
    if (isLost(reply)) await outlast();
    return reply;
  }

  #follow(upid: string, reply: Reply): void {
    if (this.#followed) {
      this.#followed.upid = upid;
      return;
    }
    if (this.effects.source) {
      this.#followed = new FollowedClone(upid);
      this.run.clones.set(upid, this.#followed);
    }
    this.exchange.answer(reply);
  }

  #lowerLimits(): void {
    for (const need of this.work.claims.filter(({ kind }) => kind === "copy")) {
      const limit = this.run.queue.lower(need);
      if (limit) this.run.say(`${need.label}: its lock timed out, so the limit on copies is now ${limit}`);
    }
  }

  async #prepareRepeat(failure: string, pauseMs: number | undefined, abandoned: AbortSignal): Promise<boolean> {
    const { run, effects, exchange } = this;
    const met = `the clone to ${effects.vmid} met a lock (${failure})`;
    if (pauseMs === undefined) {
      run.say(`${met} once more. Apply again when the backup or the other run that holds it has ended.`);
      return false;
    }
    run.say(`${met}; repeating it in ${duration(pauseMs)}`);
    await pause(pauseMs, abandoned);
    if (abandoned.aborted) return false;
    if ((await read(exchange.ask, `/cluster/nextid?vmid=${effects.vmid}`, z.coerce.number())) === undefined) {
      run.say(`the clone to ${effects.vmid} is not repeated, because that VMID is not free. Look at the guest.`);
      return false;
    }
    if (failure.startsWith("clone failed")) await this.#reportLeftovers();
    return true;
  }

  /** PVE needs the same lock to clean up, and only logs it when that fails too. */
  async #reportLeftovers(): Promise<void> {
    const { copies, locks, node, vmid } = this.effects;
    for (const storage of unique([...copies, ...locks]).filter((name) => name !== undefined)) {
      const path = `/nodes/${node}/storage/${encodeURIComponent(storage)}/content?vmid=${vmid}`;
      const volumes = (await read(this.exchange.ask, path, contentSchema)) ?? [];
      const left = volumes.map(({ volid }) => volid).filter((volid) => !volid.includes(":backup/"));
      if (left.length > 0) this.run.say(`warning: the failed clone left ${listed(left)}. Remove with \`pvesm free\`.`);
    }
  }
}
