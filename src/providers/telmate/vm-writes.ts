// From version 3, every update of a VM sends nearly its whole config. PVE compares text, so a default that is written
// out, or another spelling of the same value, is a change too.

import { type Drive, isSlot, kindOf, parseDrive } from "../../pve/drives.ts";
import { type ConfigChange, FIXED_DRIVE_OPTIONS, isHotPlugged } from "../../pve/hotplug.ts";
import { groupBy } from "../../support/collections.ts";
import { valueAt } from "../../terraform/attribute-path.ts";
import type { Json } from "../../terraform/state.ts";
import { elementsAt, isSet, textIn } from "../attributes.ts";
import { because, type Edit, isUnder, pendingKeys, type Reason, type Update } from "../updates.ts";
import { isBefore } from "../version.ts";

const DEVICE = /^(net|hostpci|usb|serial|rng)\d+$/;
/** From here on it sends only those settings of the CPU that it reads otherwise. */
const COMPARES_CPU_SINCE = "3.0.2-rc08";

/** By PVE's key, the arguments that are sent as they are written, unless they are empty. */
export const VERBATIM: Readonly<Record<string, string>> = {
  args: "args",
  bios: "bios",
  boot: "boot",
  hotplug: "hotplug",
  machine: "machine",
  ostype: "qemu_os",
  scsihw: "scsihw",
};

type Sent = Record<string, string | undefined>;

const bit = (value: Json | undefined): string => (isSet(value) ? "1" : "0");

/** In the order in which it writes them. It drops any other. */
const CPU_FLAGS =
  "aes amd-no-ssb amd-ssbd hv-evmcs hv-tlbflush ibpb md-clear pcid pdpe1gb ssbd spec-ctrl virt-ssbd".split(" ");

/** Without a `cpu` block, the guest keeps its flags. */
function cpuFlags({ after, withPending }: Update): string {
  const live = parseDrive(withPending.cpu ?? "").options.flags?.split(";") ?? [];
  const flags = CPU_FLAGS.flatMap((name) => {
    if (!valueAt(after, "cpu[0]")) return live.filter((flag) => flag.slice(1) === name);
    const value = valueAt(after, ["cpu", 0, "flags", 0, name.replaceAll("-", "_").replace("pdpe", "pbpe")]);
    return value ? (value === "on" ? "+" : "-") + name : [];
  });
  return flags.length > 0 ? `,flags=${flags.join(";")}` : "";
}

function cpuSettings(update: Update): Sent {
  const { after, version, withPending } = update;
  const [block] = elementsAt(after, ["cpu"]);
  const of = (name: string, legacy = name): string | undefined =>
    textIn((block ? block.values[name] : after[legacy]) || "");
  const type = of("type", "cpu_type") ?? textIn(after.cpu) ?? "host";
  const always = {
    cores: of("cores") ?? "1",
    sockets: of("sockets") ?? "1",
    numa: bit(block ? block.values.numa : after.numa),
    cpu: type + cpuFlags(update),
  };
  const defaults: Sent = { cores: "1", sockets: "1", numa: "0" };
  const isSent = ([key, value]: [string, string]): boolean =>
    isBefore(version, COMPARES_CPU_SINCE) || key in withPending || value !== defaults[key];
  return {
    ...Object.fromEntries(Object.entries(always).filter(isSent)),
    vcpus: of("vcores", "vcpus"),
    ...(block && { affinity: of("affinity") }),
  };
}

/** The text that it sends under each key which PVE may defer. Undefined deletes the key. */
function settingsSent(update: Update): Sent {
  const { after, withPending } = update;
  const verbatim = Object.entries(VERBATIM).flatMap(([key, name]) => (textIn(after[name]) ? [[key, after[name]]] : []));
  const agent = Object.entries(parseDrive(withPending.agent ?? "").options).filter(([name]) => name !== "enabled");
  const vga = elementsAt(after, ["vga"]).flatMap(({ values }) => Object.entries(values).filter(([, value]) => value));
  return {
    ...Object.fromEntries(verbatim),
    ...cpuSettings(update),
    agent: [bit(after.agent), ...agent.map((option) => option.join("="))].join(),
    balloon: textIn(after.balloon) ?? "0",
    kvm: bit(after.kvm),
    memory: textIn(after.memory),
    tablet: bit(after.tablet),
    ...(vga.length > 0 && { vga: vga.map((option) => option.join("=")).join() }),
  };
}

function settingReasons(update: Update, sent: Sent): Reason[] {
  const { current, edits } = update;
  return Object.entries(sent).flatMap(([key, value]): Reason | [] => {
    const edit = edits.find((each) => each.setting === key || (key === "cpu" && isUnder(each, "cpu.flags")));
    if (edit?.isUnknown) return isHotPlugged(current, { key }) ? [] : because(edit);
    const isReordered = key === "vga" && value?.split(",").sort().join() === current[key]?.split(",").sort().join();
    if (value === current[key] || isReordered || isHotPlugged(current, { key, value })) return [];
    if (edit) return { setting: key, edit };
    const remark =
      current[key] === undefined
        ? "the guest lacks it, and every update writes it"
        : "every update writes it, and the guest has it otherwise";
    return { setting: key, remark };
  });
}

/** It joins the options of these in the order of a Go map, which differs from run to run. */
function shuffledReasons({ after, edits }: Update, sent: Sent): Reason[] {
  const texts = Object.entries(valueAt(after, "smbios[0]") ?? {}).filter(([name, value]) => name !== "uuid" && value);
  const keys = [...(texts.length > 0 ? ["smbios1"] : []), ...(sent.vga?.includes(",") ? ["vga"] : [])];
  const remark = "every update writes its options in a random order";
  return [
    ...edits.filter((edit) => isUnder(edit, "smbios") && after.smbios !== undefined).map(because),
    ...keys.map((setting) => ({ setting, remark, isDoubtful: true })),
  ];
}

/** A drive that it sends loses the options that it does not know, and those that are written out as off. */
export function droppedOptions({ options }: Drive): string[] {
  const isDropped = (name: string): boolean =>
    /^(0|ignore)$/.test(options[name] ?? "") || /product|queues|vendor/.test(name);
  return FIXED_DRIVE_OPTIONS.filter((name) => name in options && isDropped(name));
}

function deviceChange({ current }: Update, key: string, edits: readonly Edit[]): ConfigChange {
  const options = edits.flatMap(({ option }) => option ?? []);
  if (options.length < edits.length) return { key };
  return { key, options: [...options, ...(isSlot(key) ? droppedOptions(parseDrive(current[key] ?? "")) : [])] };
}

/** A new drive is given as its block, in either way of writing disks. */
function writesCdrom({ option, after }: Edit, old = ""): boolean {
  if (option) return option === "media" && kindOf(parseDrive(old)) !== "cloudinit";
  return valueAt(after, "type") === "cdrom" || !!valueAt(after, "cdrom[0]");
}

function deviceReasons(update: Update): Reason[] {
  const { current, after, edits: shown } = update;
  // Not every argument of a device can be compared with the guest.
  const compared = new Set(update.differences.map(({ setting }) => setting));
  const others = shown.filter(({ setting, isUnknown }) => DEVICE.test(setting) && !compared.has(setting) && !isUnknown);
  const differences = [...update.differences, ...others];
  const order = current.boot?.split(/[=;,]/) ?? [];
  const hasOrder = order.includes("order");
  const devices = differences.filter(({ setting }) => DEVICE.test(setting) || isSlot(setting));
  return [...groupBy(devices, ({ setting }) => setting)].flatMap(([key, edits]): Reason[] => {
    if (!isHotPlugged(current, deviceChange(update, key, edits))) return edits.map(because);
    const isCdrom = edits.some((edit) => writesCdrom(edit, current[key]));
    // PVE then changes the boot order, unless the order that is sent happens to be handled after the drive.
    if (isCdrom && hasOrder && !order.includes(key))
      return [{ setting: key, remark: "PVE adds a CD-ROM drive that is written to the boot order", isDoubtful: true }];
    const isRemoved = edits.some((edit) => !edit.option && edit.after === undefined);
    const leavesOrder = isRemoved && order.includes(key) && !textIn(after.boot);
    return leavesOrder ? [{ setting: key, remark: "PVE takes it out of the boot order" }] : [];
  });
}

/** A pending change is cancelled by a write of the same key, and otherwise stays. */
function pendingReasons(update: Update, sent: Sent): Reason[] {
  return pendingKeys(update)
    .filter((key) => !(key in sent))
    .map((key) => ({
      setting: key,
      remark: "a change is already pending on the guest",
      isDoubtful: DEVICE.test(key) || isSlot(key) || key === "smbios1",
    }));
}

/** What PVE has pending once the provider has written the config. */
export function pendingAfterWrite(update: Update): Reason[] {
  const sent = settingsSent(update);
  return [
    ...settingReasons(update, sent),
    ...deviceReasons(update),
    ...shuffledReasons(update, sent),
    ...pendingReasons(update, sent),
  ];
}
