import * as z from "zod/mini";

// PVE does not check its replies against its own schema: a number or a 0/1 flag may come as text, and unset keys are absent.
export const optionalNumber = z.nullish(z.coerce.number());
export const optionalText = z.nullish(z.coerce.string());

/** Stands for the entries of a mixed list that tfpx does not read, including kinds that later versions add. */
function otherThan(...known: string[]): z.ZodMiniType<{ type: "other" }> {
  const type = z.string().check(z.refine((name) => !known.includes(name)));
  return z.pipe(
    z.object({ type }),
    z.transform(() => ({ type: "other" as const })),
  );
}

const guestEntry = z.object({
  type: z.enum(["qemu", "lxc"]),
  vmid: z.coerce.number(),
  node: z.string(),
  name: optionalText,
  template: optionalNumber,
  status: optionalText,
  tags: optionalText,
  pool: optionalText,
  lock: optionalText,
  hastate: optionalText,
});

const nodeEntry = z.object({
  type: z.literal("node"),
  node: z.string(),
  status: optionalText,
  hastate: optionalText,
  mem: optionalNumber,
  maxmem: optionalNumber,
  cpu: optionalNumber,
});

const storageEntry = z.object({
  type: z.literal("storage"),
  storage: z.string(),
  node: z.string(),
  status: optionalText,
  shared: optionalNumber,
  content: optionalText,
  plugintype: optionalText,
  disk: optionalNumber,
  maxdisk: optionalNumber,
});

export type GuestEntry = z.infer<typeof guestEntry>;
export type NodeEntry = z.infer<typeof nodeEntry>;
export type StorageEntry = z.infer<typeof storageEntry>;

export const resourcesSchema = z.array(
  z.union([guestEntry, nodeEntry, storageEntry, otherThan("qemu", "lxc", "node", "storage")]),
);

export const statusSchema = z.array(
  z.union([
    z.object({ type: z.literal("cluster"), name: optionalText, quorate: optionalNumber }),
    z.object({ type: z.literal("node"), name: z.string(), online: optionalNumber }),
    otherThan("cluster", "node"),
  ]),
);
