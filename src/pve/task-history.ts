import * as z from "zod/mini";
import { optionalText } from "./schemas.ts";
import type { Reader } from "./session.ts";

const MOST_TASKS = 2000;

const tasksSchema = z.array(z.object({ upid: z.string(), type: z.string(), id: optionalText }));

/** The id of the task that ended last on a node, or "" if none has. It marks a moment without any clock. */
export async function readLastTask(client: Reader, node: string): Promise<string> {
  return (await client.get(["nodes", node, "tasks"], tasksSchema, { limit: 1 }))[0]?.upid ?? "";
}

/** The types of one VMID's tasks after a mark of `readLastTask`. Undefined if the node's list does not reach back to it. */
export async function readTaskTypesAfter(
  client: Reader,
  { node, vmid }: { readonly node: string; readonly vmid: number },
  mark: string,
): Promise<string[] | undefined> {
  const tasks = await client.get(["nodes", node, "tasks"], tasksSchema, { source: "all", limit: MOST_TASKS });
  const end = mark === "" && tasks.length < MOST_TASKS ? tasks.length : tasks.findIndex(({ upid }) => upid === mark);
  return end < 0 ? undefined : tasks.slice(0, end).flatMap(({ id, type }) => (id === String(vmid) ? type : []));
}
