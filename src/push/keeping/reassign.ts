// Moves one volume between a guest and its holder, and finds out how a move that was cut short has ended.
import type { KeptVolume } from "../../project/keeping/record.ts";
import { formatDrive, ownerOf, storageOf } from "../../pve/drives.ts";
import { UserError } from "../../support/errors.ts";
import { listed } from "../../support/text.ts";
import { type GuestHandle, keyOf } from "./guest.ts";
import type { Holder } from "./holder.ts";

export function isParked({ record }: Holder, { volume, move }: KeptVolume): boolean {
  return !move && ownerOf(volume) === record.holder.vmid;
}

/**
 * PVE renames the volume, takes it out of one config and then puts it in the other, and may stop after any of these.
 * Only the holder is believed about a name, since a new guest gets the old one's names for its blank volumes.
 */
export async function concludeMove(holder: Holder, kept: KeptVolume): Promise<void> {
  const { move } = kept;
  if (!move) return;
  const storage = storageOf(kept.volume) ?? "";
  const { handle: own } = await holder.read();
  const isToHolder = move.vmid === own.vmid;
  const onHolder = await holder.volumesOf(own, storage);
  const hasMoved = isToHolder
    ? [...onHolder.keys()].some((id) => !move.others.includes(id))
    : !onHolder.has(kept.volume);
  if (hasMoved) {
    const target = isToHolder ? own : await holder.find(move.vmid);
    const arrived = (target ? [...(await holder.volumesOf(target, storage)).keys()] : []).filter(
      (id) => !move.others.includes(id),
    );
    const [volume] = arrived;
    if (!target || !volume || arrived.length > 1)
      throw new UserError(
        `${kept.volume} has been renamed for VMID ${move.vmid}, which has ${listed(arrived) || "no new volume"} on ${storage}`,
        `Find the volume there and attach it by hand; then destroy the holder, ${own.name}, once it is empty.`,
      );
    const config = await target.config();
    if (!keyOf(config, volume)) {
      if (config[move.slot])
        throw new UserError(
          `${volume} is in no config, and ${move.slot} of ${target.name} is taken`,
          `Detach ${move.slot} there.`,
        );
      await target.set({ [move.slot]: formatDrive({ volume, options: kept.options }), digest: config.digest });
    }
    kept.volume = volume;
  }
  kept.move = undefined;
  await holder.save();
}

export async function reassign(
  holder: Holder,
  kept: KeptVolume,
  source: GuestHandle,
  target: GuestHandle,
  slot: string,
): Promise<void> {
  const others = [...(await holder.volumesOf(target, storageOf(kept.volume) ?? "")).keys()];
  kept.move = { vmid: target.vmid, slot, others };
  await holder.save();
  const config = await source.config();
  const key = keyOf(config, kept.volume);
  if (!key)
    throw new UserError(
      `${source.name} no longer has ${kept.volume}`,
      "Find out who has removed it, and attach it again.",
    );
  const [action, noun] = holder.record.kind === "lxc" ? ["move_volume", "volume"] : ["move_disk", "disk"];
  await source.task("post", [action], {
    [noun]: key,
    "target-vmid": target.vmid,
    [`target-${noun}`]: slot,
    digest: config.digest,
  });
  await concludeMove(holder, kept);
  if (ownerOf(kept.volume) !== target.vmid)
    throw new UserError(
      `PVE has not reassigned ${kept.volume} to ${target.name}`,
      `Read the task log of ${source.guest.node}.`,
    );
}
