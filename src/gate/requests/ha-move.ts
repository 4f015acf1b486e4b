import * as z from "zod/mini";
import { optionalText } from "../../pve/schemas.ts";
import { duration } from "../scheduling/progress.ts";
import { type Ask, read } from "./api.ts";
import type { Effects } from "./operations.ts";
import { pause, type TaskWatch } from "./tasks.ts";

/** The list of all guests costs the cluster more than a task's status does. */
const POLLS_APART = 5;

const guestsSchema = z.array(
  z.object({ vmid: z.coerce.number(), node: z.string(), hastate: optionalText, lock: optionalText }),
);

/** For an HA guest, the task that a migration returns only queues the move, and ends at once. */
export function isHaMove(upid: string): boolean {
  return upid.split(":")[5] === "hamigrate";
}

/** Resolves to `OK` once the guest is at rest on its target, or else to what went wrong. */
export async function endOfHaMove({ vmid, node }: Effects, ask: Ask, { patience, closed }: TaskWatch): Promise<string> {
  const askedAt = Date.now();
  let [seenAt, hasBegun] = [askedAt, false];
  while (!closed.aborted) {
    const guest = (await read(ask, "/cluster/resources?type=vm", guestsSchema))?.find((each) => each.vmid === vmid);
    if (guest) {
      seenAt = Date.now();
      if (/^(migrate|relocate)$/.test(guest.hastate ?? "")) hasBegun = true;
      else if (guest.node === node && guest.lock !== "migrate") return "OK";
      else if (guest.node !== node && hasBegun) {
        return `HA did not move guest ${vmid} to ${node}, and it is on ${guest.node}. Read that node's task log.`;
      } else if (seenAt - askedAt >= patience.haRoundsMs) {
        return `HA has not moved guest ${vmid} to ${node} in ${duration(seenAt - askedAt)}. Look under Datacenter > HA.`;
      }
    } else if (Date.now() - seenAt >= patience.lostAfterMs) break;
    await pause(patience.pollMs * POLLS_APART, closed);
  }
  return `it is unknown whether HA has moved guest ${vmid} to ${node}. Look under Datacenter > HA.`;
}
