import * as z from "zod/mini";
import { PveError } from "./errors.ts";
import { optionalNumber } from "./schemas.ts";
import type { Reader } from "./session.ts";

export const contentSchema = z.array(z.object({ volid: z.string(), size: optionalNumber }));

/** A linked clone is named with its base in some places and without it in others. */
export function volumeKey(volume: string): string {
  return volume.replace(/:.*\//, ":");
}

/**
 * The true size of each volume on a storage, by `volumeKey`; 0 where the storage keeps none. PVE silently leaves out
 * the disks of guests on which the credentials lack VM.Config.Disk.
 */
export async function readVolumeSizes(
  client: Reader,
  node: string,
  storage: string,
  content: "images" | "rootdir" | undefined,
): Promise<Map<string, number>> {
  const volumes = await client.get(["nodes", node, "storage", storage, "content"], contentSchema, { content });
  return new Map(volumes.map(({ volid, size }) => [volumeKey(volid), size ?? 0]));
}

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
