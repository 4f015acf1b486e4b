// Telmate restarts a guest for a list of arguments, and from version 3 also whenever PVE has anything pending.
import { isSlot } from "../../pve/drives.ts";
import { valueAt } from "../../terraform/attribute-path.ts";
import { isBlank, sizeIn, textIn } from "../attributes.ts";
import {
  because,
  type Conduct,
  type Edit,
  editsUnder,
  isUnder,
  pendingKeys,
  powerBy,
  type Reason,
  restartsUnless,
  type Update,
  type UpdateRules,
} from "../updates.ts";
import { isBefore, type Version } from "../version.ts";
import { pendingAfterWrite, VERBATIM } from "./vm-writes.ts";

const FLAG = "automatic_reboot";
const RUNNING_STOPPED = ["running", "stopped"] as const;
const ADDRESSES = Array.from({ length: 16 }, (_, index) => `ipconfig${index}`).join(" ");
const CLOUD_INIT = `ciuser cipassword cicustom searchdomain nameserver ${ADDRESSES}`;
/** The provider dropped its long list somewhere between these two. */
const [LISTS_IN, NO_LIST_IN] = ["3.0.1-rc7", "3.0.2-rc07"];
const LISTED = `bios boot bootdisk agent qemu_os balloon cpu numa machine hotplug scsihw os_type sshkeys kvm vga serial usb
  hostpci`;

/** What older versions restart for, whether or not PVE could hot-plug it. */
function listedEdits(update: Update): Edit[] {
  const lacks = (feature: string): boolean => !String(update.after.hotplug).includes(feature);
  const blocks = (name: string): Edit[] => editsUnder(update, name).filter(({ path }) => path.length < 3);
  const unlessHotplug = (feature: string, paths: string, block = ""): Edit[] =>
    lacks(feature) ? [...editsUnder(update, paths), ...blocks(block)] : [];
  const keptDisks = (edit: Edit): boolean => !blocks("disk").some(({ path }) => path[1] === edit.path[1]);
  const ofVersion = isBefore(update.version, "3.0.0")
    ? [
        ...editsUnder(update, "disk.ssd disk.iothread disk.discard disk.cache disk.size").filter(keptDisks),
        ...unlessHotplug("disk", "disk.type", "disk"),
      ]
    : editsUnder(update, "smbios");
  return [
    ...editsUnder(update, LISTED),
    ...unlessHotplug("memory", "memory"),
    ...unlessHotplug("cpu", "sockets cores vcpus"),
    ...unlessHotplug("network", "network.model network.macaddr network.queues", "network"),
    ...ofVersion,
  ];
}

/** HA carries these out, whatever the block says of the power state. */
function stoppedByHa(update: Update): Reason[] {
  return ["stopped", "disabled"].flatMap((state) => powerBy(update, "hastate", ["started", state]).stops);
}

function vmPower(update: Update): Pick<Conduct, "stops" | "starts"> {
  if (isBefore(update.version, "3.0.0")) return { stops: [], starts: [{ setting: "any update" }] };
  const isNew = textIn(update.after.power_state) || editsUnder(update, "power_state").some((edit) => edit.isUnknown);
  const argument = isNew ? "power_state" : "vm_state";
  const unset = !isBefore(update.version, "3.0.2-rc08") && !isNew && !textIn(update.after.vm_state);
  return unset ? { stops: [], starts: [{ setting: "any update" }] } : powerBy(update, argument, RUNNING_STOPPED, true);
}

/** This one release drops its error about the flag for cloud-init, and reads the flag inverted for what is pending. */
export function overlooksFlag(version: Version): boolean {
  return !isBefore(version, "3.0.2-rc08") && isBefore(version, "3.0.2-rc09");
}

function vmConduct(update: Update): Conduct {
  const { version, after } = update;
  const upgrade = after.ciupgrade === false ? [] : editsUnder(update, "ciupgrade");
  const cloudInit = [...editsUnder(update, CLOUD_INIT), ...upgrade].map(because);
  const listed = isBefore(version, NO_LIST_IN) ? listedEdits(update).map(because) : [];
  const undescribed = update.edits.filter((edit) => !edit.change || isUnder(edit, "pcis usbs"));
  const reasons = [
    ...cloudInit,
    ...listed.map((each) => (isBefore(version, LISTS_IN) ? each : { ...each, isDoubtful: true })),
    ...(isBefore(version, "3.0.0") ? [] : pendingAfterWrite(update)),
    ...undescribed.map((edit) => because({ ...edit, change: undefined })),
  ];
  // It shuts the VM down to move the EFI disk.
  const efiMoves = editsUnder(update, "efidisk.storage efidisk.format").map(because);
  const { restarts, withheld } = restartsUnless(update, FLAG, [...reasons, ...efiMoves]);
  const { stops, starts } = vmPower(update);
  const power = { stops: [...stops, ...stoppedByHa(update)], starts };
  return withheld && overlooksFlag(version)
    ? { ...power, restarts: reasons, withheld: { ...withheld, reasons: efiMoves } }
    : { ...power, restarts, withheld };
}

const NEVER_EMPTIED = `${Object.values(VERBATIM).join(" ")} vga smbios`;

export const vmUpdates: UpdateRules = {
  conduct: vmConduct,
  rewrites: ({ after }, path) => !isUnder({ path }, NEVER_EMPTIED) || !isBlank(valueAt(after, path.slice(0, 1))),
};

export const lxcUpdates: UpdateRules = {
  conduct(update): Conduct {
    const { stops, starts } = powerBy(update, "start", [true, false]);
    return { stops: [...stops, ...stoppedByHa(update)], starts, restarts: [], isHard: stops.length > 0 };
  },
  rewrites: ({ after }, path) => path.length === 1 && !isBlank(valueAt(after, path)) && !isUnder({ path }, "start"),
};

/** A new mount point is hot-plugged, and any grows in place. The empty block around them comes and goes in every plan. */
function isColdMountEdit({ current }: Update, { path, setting, before, after }: Edit): boolean {
  if (!isSlot(setting) || !current[setting]) return false;
  return path.at(-1) !== "size" || (sizeIn(after) ?? 0) <= (sizeIn(before) ?? 0);
}

export const lxcGuestUpdates: UpdateRules = {
  conduct(update): Conduct {
    const mounts = editsUnder(update, "root_mount mount mounts").filter((edit) => isColdMountEdit(update, edit));
    const leaving = update.differences.filter(
      ({ setting, option }) => isSlot(setting) && !option && update.current[setting],
    );
    const edits = [
      ...editsUnder(update, "dns features"),
      ...mounts,
      ...leaving,
      ...update.edits.filter(({ change }) => !change),
    ];
    // It looks for them only if it has something to write.
    const remark = "a change is already pending on the guest";
    const pending = pendingKeys(update).map((setting) => ({ setting, remark, isDoubtful: true }));
    const { stops, starts } = powerBy(update, "power_state", RUNNING_STOPPED, true);
    return { stops, starts, ...restartsUnless(update, FLAG, [...edits.map(because), ...pending]) };
  },
};
