import * as z from "zod/mini";
import { PveError } from "./errors.ts";
import type { Reader } from "./session.ts";

const contentSchema = z.array(z.object({ volid: z.string() }));

/** The volumes and files that a node has on a storage. Undefined if the node cannot or may not say. */
export async function listVolumeIds(client: Reader, node: string, storage: string): Promise<Set<string> | undefined> {
  try {
    const content = await client.get(["nodes", node, "storage", storage, "content"], contentSchema);
    return new Set(content.map(({ volid }) => volid));
  } catch (error) {
    if (error instanceof PveError) return undefined;
    throw error;
  }
}
