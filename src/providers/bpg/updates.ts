// bpg restarts a guest for what the plan changes, and never asks PVE what is pending. The tables say which fields do
// that at worst; here are the conditions.
import { kindOf, parseDrive } from "../../pve/drives.ts";
import { hotplugs } from "../../pve/hotplug.ts";
import { valueAt } from "../../terraform/attribute-path.ts";
import { elementsAt, hasBlock, isSet, textIn } from "../attributes.ts";
import {
  because,
  type Conduct,
  type Edit,
  editsUnder,
  isUnder,
  powerBy,
  type Reason,
  restartingEdits,
  restartsUnless,
  type Update,
  type UpdateRules,
} from "../updates.ts";
import { isBefore } from "../version.ts";

const HOTPLUGS_SINCE = "0.93.0";
/** The release whose way of powering a VM off and on is described here. Older ones ask PVE for a reboot. */
const POWERS_OFF_IN = "0.111.1";
const ON_OFF = [true, false] as const;

/** To bpg, `1` means every feature, where to PVE it means three. */
function expectsHotplug({ after, version }: Pick<Update, "after" | "version">, feature: string): boolean {
  return !isBefore(version, HOTPLUGS_SINCE) && (after.hotplug === "1" || hotplugs(textIn(after.hotplug), feature));
}

/** It spares a block only if all of that block's changes can be hot-plugged. */
function isHotPlugged(update: Update, edit: Edit): boolean {
  const isRaised = (each: Edit): boolean =>
    isUnder(each, "memory.dedicated memory.floating memory.shared") && Number(each.after) > Number(each.before ?? 0);
  if (isUnder(edit, "memory")) return expectsHotplug(update, "memory") && editsUnder(update, "memory").every(isRaised);
  const isCount = (each: Edit): boolean => isUnder(each, "cpu.hotplugged");
  return isCount(edit) && expectsHotplug(update, "cpu") && editsUnder(update, "cpu").every(isCount);
}

/** Before this, any change of a disk restarts the VM. */
export const COMPARES_DISKS_SINCE = "0.66.2";
/** These restart it, where PVE leaves the other options pending. */
export const RESTARTING_DISK_OPTIONS = ["aio", "queues"];

export function restartsToGrow(update: Pick<Update, "after" | "version">): boolean {
  return !isBefore(update.version, "0.99.0") && !expectsHotplug(update, "disk");
}

/** A change of any disk makes it compare all of them with the guest's. */
function diskRestarts(update: Update): Reason[] {
  const [{ after, withPending, version }, edits] = [update, editsUnder(update, "disk")];
  if (edits.length === 0 || isBefore(version, COMPARES_DISKS_SINCE)) return edits.map(because);
  const unknown = edits.filter(
    (edit) => edit.isUnknown && (edit.path.length < 3 || isUnder(edit, "disk.aio disk.queues")),
  );
  const known = elementsAt(after, ["disk"]).flatMap(({ values }): Reason[] => {
    const slot = textIn(values.interface) ?? "";
    if (!withPending[slot]) return [];
    const { options } = parseDrive(withPending[slot]);
    const differing = RESTARTING_DISK_OPTIONS.filter(
      (name) => values[name] !== undefined && textIn(values[name] || "") !== options[name],
    );
    return differing.map((name) => ({
      setting: `${slot}.${name}`,
      remark:
        options[name] || name !== "aio" ? undefined : "the guest's drive lacks it, and any change of a disk writes it",
    }));
  });
  const grown = restartsToGrow(update) ? keptDiskEdits(update, "size") : [];
  const remark = "grows, and hotplug lacks disk";
  return [...unknown.map(because), ...known, ...grown.map((each) => ({ ...each, remark }))];
}

/** The disks that have a block before and after, with another value of one attribute. Their positions may differ. */
function keptDiskEdits(update: Update, name: string): Reason[] {
  const old = new Map(elementsAt(update.before, ["disk"]).map(({ values }) => [values.interface, values[name]]));
  return elementsAt(update.after, ["disk"]).flatMap(({ values }) =>
    old.has(values.interface) && old.get(values.interface) !== values[name]
      ? { setting: String(values.interface), isDoubtful: values[name] === undefined }
      : [],
  );
}

function lacksCloudInitDrive({ withPending }: Update): boolean {
  return !Object.values(withPending).some((value) => kindOf(parseDrive(value)) === "cloudinit");
}

function vmConduct(update: Update): Conduct {
  const { after, version, withPending } = update;
  const isRecent = !isBefore(version, POWERS_OFF_IN);
  const moves = keptDiskEdits(update, "datastore_id").map((each) => ({ ...each, remark: "moves to another storage" }));
  const edits = restartingEdits(update, "node_name disk template").filter((edit) => !isHotPlugged(update, edit));
  const reasons = [...edits.map(because), ...diskRestarts(update), ...moves];
  const { restarts, withheld } = restartsUnless(update, "reboot_after_update", reasons);
  const newDrive = editsUnder(
    update,
    lacksCloudInitDrive(update) ? "initialization" : "initialization.datastore_id initialization.interface",
  );
  // Older versions shut the VM down for these whatever the flag says.
  const regardless = withheld && !isRecent ? [...moves, ...newDrive.map(because)] : [];
  const { stops, starts } = powerBy(update, "started", ON_OFF);
  const isTemplate = after.template === true;
  const agent = parseDrive(withPending.agent ?? "");
  const hasAgent = editsUnder(update, "agent")[0]
    ? valueAt(after, "agent[0].enabled")
    : (agent.options.enabled ?? agent.volume);
  return {
    stops: [
      ...stops,
      ...(isTemplate ? [{ setting: "template = true" }] : []),
      // It powers the VM off for the change, and then finds no wish to start it.
      ...(isRecent && after.started === false && stops.length === 0 ? restarts : []),
    ],
    starts: isTemplate ? [] : isRecent ? powerBy(update, "started", ON_OFF, true).starts : starts,
    restarts: [...restarts, ...regardless.map((each) => ({ ...each, isDoubtful: true }))],
    withheld,
    isHard: isRecent && !isSet(hasAgent),
  };
}

export const vmUpdates: UpdateRules = {
  conduct: vmConduct,
  detaches: ({ before, after }) =>
    hasBlock(before, "tpm_state") && !hasBlock(after, "tpm_state") ? ["tpmstate0"] : [],
  freesUnreferenced: (before) => before.delete_unreferenced_disks_on_destroy !== false,
};

export const containerUpdates: UpdateRules = {
  conduct(update): Conduct {
    // Of the root disk, it compares only the mount options.
    const edits = [...restartingEdits(update, "disk"), ...editsUnder(update, "disk.mount_options")];
    const isSpared = update.after.started === false && !isBefore(update.version, POWERS_OFF_IN);
    return { ...powerBy(update, "started", ON_OFF), restarts: isSpared ? [] : edits.map(because) };
  },
};

/** The types on the plugin framework write the config and leave pending what PVE defers. */
export const frameworkUpdates: UpdateRules = {
  conduct(update): Conduct {
    const { stops, starts } = powerBy(update, "started", ON_OFF);
    return { stops: [...stops, ...powerBy(update, "template", [false, true]).stops], starts, restarts: [] };
  },
  detaches: ({ edits, after }) => [
    ...edits.flatMap(({ path: [top, slot, name], after: file }) =>
      top === "disk" && name === "file" && file ? String(slot) : [],
    ),
    ...[valueAt(after, "delete.disk") ?? []].flat().map(String),
  ],
  freesUnreferenced: vmUpdates.freesUnreferenced,
};
