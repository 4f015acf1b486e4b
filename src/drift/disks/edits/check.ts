import { same } from "../../../hcl/evaluate/fingerprint.ts";
import { findUnknown, NULL, type Value } from "../../../hcl/values.ts";
import type { DeclaredDisk } from "../../../providers/disks/declared.ts";
import { unique } from "../../../support/collections.ts";
import { formatPath } from "../../../terraform/attribute-path.ts";
import { fits, meant } from "../attributes.ts";
import { type Comparison, isInOrder } from "../compare.ts";
import { comparable } from "../findings.ts";
import type { EditRequest } from "./wish.ts";

/** By their names below the disk's block, which stay the same when the block moves. */
function argumentsOf({ instance }: Comparison, { path }: DeclaredDisk): Map<string, Value> {
  const prefix = `${formatPath(path)}.`;
  const own = [...(instance?.arguments() ?? [])].filter(([name]) => name.startsWith(prefix));
  return new Map(own.map(([name, value]) => [name.slice(prefix.length), value]));
}

function isGranted(wish: EditRequest, after: Comparison): boolean {
  const { configured, form, seen } = after.slots.find(({ slot }) => slot === wish.slot) ?? {};
  if (wish.kind === "remove") return !configured;
  if (configured?.kind !== "volume" || !form || !seen) return false;
  if (wish.kind === "set") return String(meant(configured, wish.field)) === String(wish.value);
  // A new disk that names a file would be made from it, were it ever created again.
  return (
    [...argumentsOf(after, configured).values()].every((value) => !findUnknown(value)) &&
    form.fields.every((field) => field.role !== "source" || meant(configured, field) === undefined) &&
    comparable(form).every((field) => fits(field, meant(configured, field), field.read(seen)))
  );
}

/**
 * What an edit did to a guest's disks apart from granting the wish; each completes "it would …". Disks are compared by
 * slot, because an added or removed block renumbers the rest.
 */
export function sideEffects(wish: EditRequest, before: Comparison, after: Comparison | undefined): string[] {
  const { address, slot } = wish;
  if (!after || after.unknownReason) return [`leave the disks of ${address} unknown`];
  if (!isGranted(wish, after)) return [`not make ${slot} of ${address} match the guest`];
  if (isInOrder(before) && !isInOrder(after)) return [`put the disks of ${address} out of the order of their slots`];
  return unique([...before.configured, ...after.configured].map((disk) => disk.slot))
    .filter((other) => other !== slot || wish.kind === "set")
    .filter((other) => {
      const [old, now] = [before, after].map((side) => {
        const disk = side.configured.find((each) => each.slot === other);
        return disk && argumentsOf(side, disk);
      });
      if (!old || !now) return true;
      const isWished = (name: string): boolean => other === slot && wish.kind === "set" && name === wish.field.name;
      return [...old.keys(), ...now.keys()].some(
        (name) => !isWished(name) && !same(old.get(name) ?? NULL, now.get(name) ?? NULL),
      );
    })
    .map((other) => `also change ${other} of ${address}`);
}
