import { isSuccess } from "../../pve/tasks.ts";
import { UserError } from "../../support/errors.ts";
import type { Queue, Work } from "../scheduling/queue.ts";
import { type Ask, isLost, type Reply, reasonOf, refusal } from "./api.ts";
import { CopyMeter } from "./copy-meter.ts";
import { endOfHaMove, isHaMove } from "./ha-move.ts";
import { LostReply } from "./lost-reply.ts";
import { type Effects, type GuestWrite, makesGuest } from "./operations.ts";
import { Repeat } from "./repeat.ts";
import { endOf, FollowedTask, lockIn, type TaskWatch, upidIn } from "./tasks.ts";

/** The providers repeat a request after a 5xx, and take a 404 for a guest that is gone. */
const CONFLICT = 409;

/** One request, between its client and the cluster. */
export interface Exchange {
  readonly write: GuestWrite;
  /** Rejects if no reply came, and with a `UserError` if nothing was sent. */
  send(): Promise<Reply>;
  answer(reply: Reply): void;
  readonly ask: Ask;
  /** Fires if the client hangs up before it has its answer. */
  readonly hungUp: AbortSignal;
  /** Once this has fired, the write is refused in place of being sent. */
  readonly interrupted?: AbortSignal | undefined;
  /** Runs when the write has succeeded, before the client learns so. Resolves to its failure, if any. */
  readonly afterwards?: (() => Promise<string | undefined>) | undefined;
}

/** What the writes of one run share. */
export interface Run extends TaskWatch {
  readonly queue: Queue;
  repeats: number;
}

/** A write that waits for its lanes and holds them until its work has ended. One that meets a lock may be repeated. */
export class HeldWrite {
  readonly #what: string;
  readonly #abandoned: AbortSignal;
  readonly #repeat: Repeat;
  #tries = 0;
  /** Set once the client has a task to poll in place of a request to wait on. */
  #followed: FollowedTask | undefined;
  /** The latest reply that the client has not been given. */
  #withheld: Reply | undefined;

  constructor(
    private readonly work: Work,
    private readonly effects: Effects,
    private readonly exchange: Exchange,
    private readonly run: Run,
  ) {
    this.#what = `${work.verb} ${work.subject}`;
    this.#abandoned = AbortSignal.any([exchange.hungUp, run.closed, exchange.interrupted ?? run.closed]);
    this.#repeat = new Repeat(exchange.write, effects, exchange.ask, run, this.#what);
  }

  async carryOut(): Promise<void> {
    const { run, work, exchange } = this;
    try {
      let ending: string | undefined;
      do ending = await run.queue.hold(work, this.#abandoned, () => this.#attempt());
      while (ending !== undefined && (await this.#repeat.isDue(ending, this.#abandoned)));
      if (this.#tries > 0) await this.#runAfterwards(ending);
      else if (exchange.interrupted?.aborted) this.#refuse();
      if (this.#withheld && !this.#followed) exchange.answer(this.#withheld);
    } finally {
      if (this.#followed) this.#followed.isSettled = true;
    }
  }

  #refuse(): void {
    const words = `${this.#what} was not begun, because the run was interrupted`;
    this.run.say(words);
    this.#withheld = refusal(CONFLICT, `tfpx: ${words}`);
  }

  async #runAfterwards(ending: string | undefined): Promise<void> {
    const { afterwards } = this.exchange;
    if (!afterwards) return;
    if (ending === undefined && this.#followed) this.#followed.ending = `tfpx did not see ${this.#what} to its end`;
    const failure = ending !== undefined && isSuccess(ending) ? await afterwards() : undefined;
    if (!failure) return;
    if (this.#followed) this.#followed.ending = failure;
    else this.#withheld = refusal(CONFLICT, failure);
  }

  /** How it ended, in PVE's words. Undefined where that is unknown, so that it must not be repeated. */
  async #attempt(): Promise<string | undefined> {
    const { run, work, effects } = this;
    if (this.#followed && !(await this.#followed.isAwaited(run.patience, run.closed))) return undefined;
    await this.#repeat.noteVolumes();
    if (this.#abandoned.aborted) return undefined;
    if (this.#tries++ > 0) run.repeats++;
    const measured = work.claims.flatMap(({ kind, pace }) => (kind === "copy" && effects.bytes && pace) || []);
    const meter = new CopyMeter(measured, effects.bytes ?? 0);
    let ending: string | undefined;
    try {
      ending = await this.#sendAndFollow(meter);
      if (lockIn(ending ?? "") === "storage") for (const { pace } of work.claims) pace?.timedOut();
      return ending;
    } finally {
      meter.end({ isDone: isSuccess(ending ?? "") });
    }
  }

  async #sendAndFollow(meter: CopyMeter): Promise<string | undefined> {
    const { run, effects, exchange } = this;
    const reply = await this.#send();
    const upid = upidIn(reply);
    this.#withheld = upid ? undefined : reply;
    if (!upid && reply.status === 200) {
      // With `background_delay`, a repeat may end without a task although the first try had one.
      if (this.#followed) this.#followed.ending = "OK";
      return "OK";
    }
    if (!upid) return reply.status === 500 ? reasonOf(reply) : undefined;
    const followed = this.#follow(upid, reply);
    if (makesGuest(exchange.write)) followed.unclaimed = effects.vmid;
    const ending = await endOf(upid, exchange.ask, run, async () => {
      await meter.look(upid, exchange.ask);
      run.queue.reconsider();
    });
    // PVE removes a guest whose task has failed, and one whose task was lost is named here.
    if (!isSuccess(ending ?? "")) followed.unclaimed = undefined;
    if (ending === undefined && !run.closed.aborted) {
      run.say(`warning: lost sight of the task that is ${this.#what}; the queue moves on`);
      await new LostReply(exchange.write, effects, exchange.ask, run).nameGuest();
    }
    if (!isHaMove(upid) || !isSuccess(ending ?? "")) return ending;
    const moved = await endOfHaMove(effects, exchange.ask, run);
    if (!isSuccess(moved)) followed.ending = moved;
    return moved;
  }

  /** Without an answer from the node, the write may be running all the same, so its lanes are held until it is not. */
  async #send(): Promise<Reply> {
    const { effects, exchange, run } = this;
    const outlast = (): Promise<void> => new LostReply(exchange.write, effects, exchange.ask, run).awaitEnd(this.#what);
    const reply = await exchange.send().catch(async (error: unknown) => {
      if (!(error instanceof UserError || run.closed.aborted)) await outlast();
      throw error;
    });
    if (isLost(reply)) await outlast();
    return reply;
  }

  #follow(upid: string, reply: Reply): FollowedTask {
    if (this.#followed) {
      this.#followed.upid = upid;
      return this.#followed;
    }
    const goesOn = isHaMove(upid) || this.exchange.afterwards !== undefined;
    this.#followed = new FollowedTask(upid, goesOn);
    if (goesOn || this.#repeat.isPossible || makesGuest(this.exchange.write)) this.run.tasks.set(upid, this.#followed);
    this.exchange.answer(reply);
    return this.#followed;
  }
}
