import * as z from "zod/mini";
import { optionalText } from "../../pve/schemas.ts";
import { mention, tfpx } from "../../support/cure.ts";
import { type Ask, read } from "./api.ts";
import { type Effects, type GuestWrite, makesGuest } from "./operations.ts";
import { pause, type TaskWatch } from "./tasks.ts";

/** A console or a backup is a task with the guest's VMID too, and can last for hours. */
const WRITING_TASK = /clone|create|restore|destroy|config|resize|move|igrate|template/;

const tasksSchema = z.array(z.object({ upid: z.string(), type: z.string(), id: optionalText }));

/** Undefined if the cluster does not say. The answer does not depend on what the credentials may see. */
async function exists(ask: Ask, vmid: number): Promise<boolean | undefined> {
  const reply = await ask(`/cluster/nextid?vmid=${vmid}`).catch(() => undefined);
  if (reply?.status === 200) return false;
  return reply?.status === 400 && reply.body.includes("already exists") ? true : undefined;
}

function attachOrDestroy(vmid: number): string {
  return `attach it with ${mention(tfpx("import", "--vmid", String(vmid), "--to", "ADDRESS"))}, or destroy it`;
}

/** For the end of a run. A provider that is interrupted, or whose deadline passes, may leave a task that goes on. */
export function nameUnclaimed({ tasks, say }: TaskWatch): void {
  for (const { unclaimed: vmid } of tasks.values()) {
    if (vmid === undefined) continue;
    say(
      `warning: the provider did not wait until guest ${vmid} was made, and if its resource has failed, it is outside state. When its task has ended, and before the next apply, ${attachOrDestroy(vmid)}`,
    );
  }
}

/** A write that the cluster may be carrying out, although its reply, and with it the id of its task, was lost. */
export class LostReply {
  constructor(
    private readonly write: GuestWrite,
    private readonly effects: Effects,
    private readonly ask: Ask,
    private readonly run: TaskWatch,
  ) {}

  /** Resolves when no task can be that write's any more, and says what it left. */
  async awaitEnd(what: string): Promise<void> {
    const { say } = this.run;
    say(`warning: no reply came for ${what}. It keeps its place until ${this.write.node} has no task for it`);
    const hasEnded = await this.#outlastTask();
    if (!hasEnded) say(`warning: it is unknown whether ${what} has ended; the queue moves on`);
    await this.nameGuest();
  }

  /** The provider stores a guest only once it has heard that it was made. */
  async nameGuest(): Promise<void> {
    if (!makesGuest(this.write)) return;
    const [{ say }, { vmid }] = [this.run, this.effects];
    const found = await exists(this.ask, vmid);
    if (found === false) say(`there is no guest ${vmid}, so the next apply can make it`);
    else {
      say(
        `warning: guest ${vmid} ${found ? "exists" : "may exist"}, and if its resource fails now, it is outside state. Before the next apply, ${attachOrDestroy(vmid)}`,
      );
    }
  }

  /** False if the node's tasks could not be seen to the end. */
  async #outlastTask(): Promise<boolean> {
    const { patience, closed } = this.run;
    let [sinceMs, wasSeen] = [Date.now(), false];
    while (!closed.aborted) {
      // Asked first: a guest that exists, and has no task after that, is finished.
      const hasBegun = wasSeen || (makesGuest(this.write) && (await exists(this.ask, this.effects.vmid)));
      const isRunning = await this.#isRunning();
      if (isRunning) [sinceMs, wasSeen] = [Date.now(), true];
      else if (isRunning === false && hasBegun) return true;
      // Until then, the request may still be on its way.
      else if (Date.now() - sinceMs >= patience.lostAfterMs) return isRunning === false;
      await pause(patience.pollMs, closed);
    }
    return false;
  }

  /** A clone's task has the VMID of its source, and so have those of the other clones that the gate follows. */
  async #isRunning(): Promise<boolean | undefined> {
    const { node, vmid = this.effects.vmid } = this.write;
    const tasks = await read(this.ask, `/nodes/${encodeURIComponent(node)}/tasks?source=active`, tasksSchema);
    const followed = new Set([...this.run.tasks.values()].map(({ upid }) => upid));
    return tasks?.some(({ upid, type, id }) => id === String(vmid) && WRITING_TASK.test(type) && !followed.has(upid));
  }
}
