import { shiftedSlots } from "../../../drift/disks/shifts.ts";
import { attributesOf } from "../../../hcl/block.ts";
import { movedBlocksCure } from "../../../project/moved-blocks.ts";
import { separateDisk } from "../../../providers/disks.ts";
import { actionOf, type ResourceHistory, replacedBy } from "../../../providers/planned.ts";
import { providerOf } from "../../../providers/registry.ts";
import { notedSize } from "../../../pve/drives.ts";
import { formatSize } from "../../../pve/sizes.ts";
import { type Advice, cure, tfpx } from "../../../support/cure.ts";
import { type Diagnostic, problem } from "../../../support/diagnostic.ts";
import { listed } from "../../../support/text.ts";
import { parsePath } from "../../../terraform/attribute-path.ts";
import type { Declares } from "../branches.ts";
import { describeCauses, differAt, instanceAt } from "../causes.ts";
import { type AffectedGuest, type Evidence, nameOf, type Objection } from "../evidence.ts";
import { refuseIfDeclaredElsewhere } from "./elsewhere.ts";
import { judgeRemoval } from "./removal.ts";

import { declaredDisks, type GuestWithDisks, type Slot, slotsOf } from "./slots.ts";

const SLOTS_BY_HAND =
  "Put the list back as it was, and write each disk's slot in its element. Then remove the one that should go.";

function settling({ address, diskCures }: AffectedGuest, slots?: readonly string[]): Advice {
  const cures = diskCures(slots);
  return cures.length > 0 ? cures : `Make the disks of ${address} in the configuration what the guest has.`;
}

/** Such as "scsi2 to scsi1". Empty unless a list that generates the disks' blocks has shifted. */
function shiftsOf(guest: AffectedGuest, { evaluations }: Evidence): string {
  const [before, after] = [declaredDisks(guest, guest.history.stored), declaredDisks(guest, guest.change.after)];
  if (shiftedSlots(before, after).length === 0) return "";
  const shifts = shiftedSlots(before, after, instanceAt(evaluations.after(), guest.address));
  return listed(shifts.map(({ from, to }) => `from ${from} to ${to}`));
}

/** No edit of a disk is worth its guest, so this is refused whoever made the change. */
export function explainDiskReplacement(guest: AffectedGuest, paths: readonly string[]): Objection {
  const hasDrifted = paths.some((path) => differAt(guest.history.stored, guest.change.before, parsePath(path)));
  const because = `${listed(paths, paths.length)} changed ${hasDrifted ? "on the cluster" : "in the configuration"}`;
  return { code: "replaced-by-disks", because, advice: settling(guest) };
}

export function isDetached({ live, found, planned, hazards }: Slot): boolean {
  return !!live && !planned && (hazards.detaches === "always" || (hazards.detaches === "if-read" && !!found));
}

function detachedDisks(guest: AffectedGuest, slots: readonly Slot[], evidence: Evidence): Diagnostic[] {
  const { address } = guest;
  const lossOf = (lost: readonly Slot[]): string =>
    `the update would detach ${listed(lost.map(({ slot, live }) => `${slot} (${live?.volume})`))} from ${nameOf(guest)}`;
  const detached = slots.filter(isDetached);
  const unasked = detached.filter(({ stored }) => !stored);
  if (unasked.length > 0)
    return [
      problem(
        "detached-disk",
        address,
        `${lossOf(unasked)}, for want of a block in the configuration`,
        settling(
          guest,
          unasked.map(({ slot }) => slot),
        ),
      ),
    ];
  return detached.flatMap((each) => {
    const loss = lossOf([each]);
    const causes = evidence.causes
      .ofArgument(guest.history, each.stored?.path.slice(0, 1) ?? [])
      .filter(({ kind }) => kind === "input");
    if (causes.length > 0) {
      const message = `${loss}, and no edit removed its block: ${describeCauses(causes)}`;
      return problem(
        "removed-by-input",
        address,
        message,
        "Bring that element back, or write the disks in the configuration.",
      );
    }
    const declares: Declares = ({ instances }) => {
      const instance = instances.get(address);
      return !!instance && declaredDisks(guest, attributesOf(instance, null)).some(({ slot }) => slot === each.slot);
    };
    return refuseIfDeclaredElsewhere(address, loss, declares, evidence);
  });
}

export function whyBlank({ live, stored, found, planned, hazards }: Slot, guest: GuestWithDisks): string | undefined {
  if (planned?.kind !== "volume") return undefined;
  if (!live) {
    const hasGap = declaredDisks(guest, guest.change.before).some(({ slot }) => slot === "");
    return stored && hasGap ? "its disk was removed on the cluster" : undefined;
  }
  const size = notedSize(live);
  if (hazards.swapsIfLarger && size && planned.bytes && planned.bytes < size) {
    return `${live.volume} has ${formatSize(size)} and the configuration says ${formatSize(planned.bytes)}`;
  }
  if (!found) {
    const asksForNew = hazards.reallocates || (hazards.reallocatesIfNew && planned.volume !== live.volume);
    return asksForNew ? `the state does not know of ${live.volume}` : undefined;
  }
  const isResent = hazards.reallocates && found.storage === planned.storage;
  return isResent ? `any change to its block drops ${live.volume}` : undefined;
}

function blankVolume(guest: AffectedGuest, slot: Slot): Diagnostic[] {
  const why = whyBlank(slot, guest);
  if (!why) return [];
  const message = `the update would put an empty volume in ${slot.slot} of ${nameOf(guest)}, because ${why}`;
  return [problem("blank-volume", guest.address, message, settling(guest, [slot.slot]))];
}

/** PVE shrinks no disk, so the apply would stop there, with the rest of the plan half done. */
function shrunkVolume(guest: AffectedGuest, { slot, found, planned }: Slot): Diagnostic[] {
  const { type, version, change, disks } = guest;
  if (!disks || !found?.bytes || !planned?.bytes || planned.bytes >= found.bytes) return [];
  const resource = { version, configured: change.after ?? {}, stored: change.before ?? {}, live: disks };
  if (type.disks?.schemaOf(slot, resource)?.effects.smaller !== "fail") return [];
  const message = `the update would fail, because ${slot} of ${nameOf(guest)} has ${formatSize(found.bytes)} and cannot shrink to ${formatSize(planned.bytes)}`;
  return [problem("disk-smaller", guest.address, message, settling(guest, [slot]))];
}

function sharedVolume(
  guest: AffectedGuest,
  { slot, live, planned, hazards }: Slot,
  slots: readonly Slot[],
): Diagnostic[] {
  const volume = !live && hazards.attachesPlannedVolume ? planned?.volume : undefined;
  const holder = volume && slots.find((other) => other.planned && other.live?.volume === volume);
  if (!holder) return [];
  const message = `the update would attach ${volume}, which is ${holder.slot} of ${nameOf(guest)}, as ${slot} too, because the new block stands before an old one`;
  const advice = [...guest.diskCures([slot]), "Moving the new block to the end avoids this too."];
  return [problem("shared-volume", guest.address, message, advice)];
}

/** What an update in place does to the guest's volumes. */
export function judgeUpdate(guest: AffectedGuest, evidence: Evidence): Diagnostic[] {
  const shifts = shiftsOf(guest, evidence);
  if (shifts) {
    const message = `the elements of a list of disks have shifted ${shifts}, but the volumes of ${nameOf(guest)} stay in their slots, so the update would resize or detach the wrong ones`;
    return [problem("disk-shifted", guest.address, message, SLOTS_BY_HAND)];
  }
  const slots = slotsOf(guest);
  return [
    ...detachedDisks(guest, slots, evidence),
    ...slots.flatMap((slot) => [
      ...blankVolume(guest, slot),
      ...shrunkVolume(guest, slot),
      ...sharedVolume(guest, slot, slots),
    ]),
  ];
}

/** For a volume that is a resource of its own. */
export function judgeSeparateVolume(resource: ResourceHistory, evidence: Evidence): Diagnostic[] {
  const { change } = resource;
  const { address, type, before = {} } = change;
  const [holder, action] = [providerOf(type)?.idHolders.get(type), actionOf(change)];
  if (holder && action === "delete") {
    const heir = [...evidence.resources.values()].find(
      (other) =>
        actionOf(other.change) === "create" &&
        separateDisk(other.change.type, other.change.after ?? {}) === separateDisk(type, before),
    )?.change.address;
    if (!heir) return judgeRemoval(change, "its volume would be detached", evidence);
    const message = `its volume would be detached, and ${heir} would put an empty one in the same slot`;
    return [
      problem(
        "address-changed",
        address,
        message,
        movedBlocksCure(evidence.configuration, [{ from: address, to: heir }]),
      ),
    ];
  }
  if (!holder || action !== "replace") return [];
  const loss = "its volume would be detached and an empty one put in its place";
  const owner = evidence.guests.find(
    (guest) => guest.change.after?.id && guest.change.after.id === change.after?.[holder],
  );
  const isSameGuest =
    owner?.found && owner.type.read({ ...owner.change.before, id: before[holder] ?? null })?.vmid === owner.found.vmid;
  if (isSameGuest && replacedBy(change).includes(holder))
    return [
      problem(
        "replaced-volume",
        address,
        `${loss}, because ${nameOf(owner)} has moved`,
        cure`Run ${tfpx("sync-nodes", owner.address)}.`,
      ),
    ];
  // A guest that is replaced has a verdict of its own.
  const causes = evidence.causes
    .ofChange(resource)
    .filter(({ through }) => !evidence.guests.some((guest) => through.includes(guest.address)));
  const isFollowing = replacedBy(change).includes(holder);
  if (isFollowing && causes.length === 0) return [];
  const why = causes.length > 0 ? describeCauses(causes) : `${listed(replacedBy(change))} changed in the configuration`;
  return [
    problem(
      "replaced-volume",
      address,
      `${loss}: ${why}`,
      `Give ${listed(replacedBy(change))} the value that the volume has now.`,
    ),
  ];
}
