import * as z from "zod/mini";
import { PveError } from "./errors.ts";
import { optionalNumber, optionalText } from "./schemas.ts";
import type { Reader } from "./session.ts";

export const contentSchema = z.array(
  z.object({ volid: z.string(), size: optionalNumber, format: optionalText, ctime: optionalNumber }),
);

/** A volume's whole id, but for the base that a linked clone is named with in some places and not in others. */
export function volumeKey(volume: string): string {
  return volume.replace(/^([^:]+:)(?:\d+\/[^/]+\/(?=\d+\/[^/]+$)|base(?:vol)?-\d+-[^/]+\/)/, "$1");
}

export interface ListedVolume {
  /** The true size; 0 where the storage keeps none, or cannot read it. */
  readonly bytes: number;
  /** PVE could not read the image's header, and then lists the length of the file. */
  readonly isDamaged: boolean;
  /** In seconds. Not every storage says, and for a file it is the time of its last change. */
  readonly created: number | undefined;
}

/** By `volumeKey`. PVE silently leaves out the disks of guests on which the credentials lack VM.Config.Disk. */
export async function readVolumes(
  client: Reader,
  node: string,
  storage: string,
  content: "images" | "rootdir" | undefined,
): Promise<Map<string, ListedVolume>> {
  const volumes = await client.get(["nodes", node, "storage", storage, "content"], contentSchema, { content });
  return new Map(
    volumes.map(({ volid, size, format, ctime }) => {
      const isDamaged = format === "invalid";
      return [volumeKey(volid), { bytes: isDamaged ? 0 : (size ?? 0), isDamaged, created: ctime ?? undefined }];
    }),
  );
}

export async function readVolumeSizes(...listing: Parameters<typeof readVolumes>): Promise<Map<string, number>> {
  return new Map([...(await readVolumes(...listing))].map(([key, { bytes }]) => [key, bytes]));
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
