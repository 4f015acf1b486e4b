import * as z from "zod/mini";
import { type Ask, dataOf, type Reply, read, refusal, withData } from "./api.ts";

/** A provider may confirm an id 200 ms after it got it. */
const CONFIRM_WITHIN_MS = 3_000;

const idSchema = z.union([z.number(), z.string().check(z.regex(/^\d+$/))]);
const guestsSchema = z.array(z.object({ vmid: z.coerce.number() }));

/** Answers `/cluster/nextid` for one cluster. PVE reserves nothing, so it offers the id of a held clone again and again. */
export class Vmids {
  readonly #promised = new Set<number>();
  /** When each id that may still be confirmed was given. */
  readonly #unconfirmed = new Map<number, number>();

  /** @param reserved Ids that the plan names. The set may grow. */
  constructor(private readonly reserved: ReadonlySet<number>) {}

  /** For an id that a client has chosen by itself. */
  remember(vmid: number): void {
    this.#promised.add(vmid);
    this.#unconfirmed.delete(vmid);
  }

  /** The reply to a bare call, with an id that nobody has been given. */
  async next(reply: Reply, ask: Ask, { willConfirm }: { willConfirm: boolean }): Promise<Reply> {
    const offered = dataOf(reply, idSchema);
    if (offered === undefined) return reply;
    const lowest = Number(offered);
    const vmid = this.#claim(lowest) ? lowest : await this.#firstFreeAfter(lowest, ask);
    if (typeof vmid !== "number") return vmid;
    if (willConfirm) this.#unconfirmed.set(vmid, Date.now());
    return withData(reply, typeof offered === "string" ? String(vmid) : vmid);
  }

  /** The reply to `?vmid=`, which refuses a promised id just as PVE refuses one in use. */
  check(reply: Reply, vmid: number): Reply {
    if (reply.status !== 200) return reply;
    const givenAt = this.#unconfirmed.get(vmid);
    this.#unconfirmed.delete(vmid);
    if (this.#claim(vmid) || (givenAt !== undefined && Date.now() - givenAt < CONFIRM_WITHIN_MS)) return reply;
    return refusal(400, "Parameter verification failed.", { vmid: `VM ${vmid} already exists` });
  }

  #claim(vmid: number): boolean {
    if (this.#promised.has(vmid) || this.reserved.has(vmid)) return false;
    this.#promised.add(vmid);
    return true;
  }

  /** The list spares a request for each guest in a long run of ids. It lacks hidden guests, so the choice is checked. */
  async #firstFreeAfter(lowest: number, ask: Ask): Promise<number | Reply> {
    const guests = (await read(ask, "/cluster/resources?type=vm", guestsSchema)) ?? [];
    const inUse = new Set(guests.map(({ vmid }) => vmid));
    for (let vmid = lowest + 1; ; vmid++) {
      if (inUse.has(vmid) || !this.#claim(vmid)) continue;
      const reply = await ask(`/cluster/nextid?vmid=${vmid}`);
      if (reply.status === 200) return vmid;
      if (reply.status !== 400 || !reply.body.includes("already exists")) return reply;
    }
  }
}
