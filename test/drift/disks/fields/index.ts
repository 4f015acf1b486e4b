// Turns each disk attribute in the real providers' schemas into two guests: on one the configuration changes it, and on
// the other the cluster does.
import { PROVIDERS } from "../../../../src/providers/registry.ts";
import { bodyOf } from "../../../checks/impact/fields/index.ts";
import { recordedSchema } from "../../../providers/schemas.ts";
import { BPG, TELMATE } from "../../../providers-live/support/providers.ts";
import * as bpg from "./bpg.ts";
import { inForce } from "./changes.ts";
import * as telmate from "./telmate.ts";

/**
 * A place is one way to write a disk: its `path` in the schema, its `slot`, the `resource` around it, its plain `disk`
 * block, the `drive` that adds it in PVE unless every guest has it, and an entry for each of its `fields`.
 */
const PLACES = { ...bpg.PLACES, ...telmate.PLACES };

/** The other buses have the SCSI bus's fields, or fewer. The rest hold no data disk. */
const ELSEWHERE = /^disks\.(?!scsi\.scsi0\.disk\.)|^mounts\.mp0\.bind\./;

/** `speed.read` is an argument of a nested block. */
function withValues(disk, values = {}) {
  const entries = Object.entries(values).map(([path, value]) => {
    const [name, inner] = path.split(".");
    return [name, inner ? [{ [inner]: value }] : value];
  });
  return { ...disk, ...Object.fromEntries(entries) };
}

function changesOf({ fields, drive, situations }, attributes) {
  const ofFields = attributes.flatMap((name) => {
    if (typeof fields[name] !== "object") return [];
    const { to, gui, ...rest } = fields[name];
    const inConfiguration = [`${name}, in the configuration`, { ...rest, edit: { [name]: to } }];
    return gui ? [inConfiguration, [`${name}, on the cluster`, { ...rest, gui }]] : [inConfiguration];
  });
  const add = inForce(({ gui }, vmid, slot) => gui.set(vmid, { [slot]: drive }));
  const presence = drive && {
    "added, in the configuration": { isAbsent: true, edit: {} },
    "added, on the cluster": { isAbsent: true, gui: add, isGrownLater: true },
    "added, on both sides": { isAbsent: true, gui: add, edit: {} },
    "removed, in the configuration": { isRemoved: true },
    "removed, on the cluster": { gui: inForce(({ gui }, vmid, slot) => gui.detach(vmid, slot)) },
  };
  // State is then behind, which matters where no refresh reads the storage.
  const [name, { to, gui }] = Object.entries(fields).find(([, field]) => field.isMove);
  const both = { [`${name}, on both sides`]: { gui, edit: { [name]: to } } };
  return [["unchanged", {}], ...ofFields, ...Object.entries({ ...presence, ...situations, ...both })];
}

const withoutBlanks = (attributes) =>
  JSON.parse(JSON.stringify(attributes, (_, value) => (value?.length === 0 ? undefined : value)));

function caseOf(type, place, vmid, [name, change]) {
  const { given, edit, guest, guestEdit, isAbsent, isRemoved, isGrownLater, isPlanOnly, isAlone, gui } = change;
  const textOf = (disks, more, systemSize = 8) => {
    const attributes = withoutBlanks({ ...place.resource({ vmid, systemSize }, disks), ...guest, ...more });
    return `resource "${type}" "g${vmid}" {\n${bodyOf(attributes)}}\n`;
  };
  const disk = withValues(place.disk, given);
  const before = isAbsent ? [] : [disk];
  const after = isRemoved ? [] : edit ? [withValues(disk, edit)] : before;
  return {
    name: `${place.path}: ${name}`,
    address: `${type}.g${vmid}`,
    vmid,
    slot: place.slot,
    gui,
    isPlanOnly,
    isAlone,
    before: textOf(before),
    after: textOf(after, guestEdit),
    /** With an unrelated change, which shows whether an apply detaches the disk unannounced. */
    later: isGrownLater && textOf(after, guestEdit, 9),
  };
}

function suiteOf(provider, { names: [type], diskArguments }) {
  const all = recordedSchema(provider)[type].split(" ");
  const paths = all.filter((path) => diskArguments.includes(path.split(".")[0]) && !ELSEWHERE.test(path));
  const places = PLACES[type]?.(provider) ?? [];
  const attributesOf = ({ path }) =>
    paths.flatMap((each) => (each.startsWith(`${path}.`) ? each.slice(path.length + 1) : []));
  const covered = places.flatMap((place) => Object.keys(place.fields).map((name) => `${place.path}.${name}`));
  const cases = places.flatMap((place, number) =>
    changesOf(place, attributesOf(place))
      .map((change, index) => [change[1].needs, caseOf(type, place, 1000 * (number + 1) + index, change)])
      .flatMap(([needs, each]) => (attributesOf(place).length > 0 && (!needs || all.includes(needs)) ? each : [])),
  );
  return { provider, type, cases, uncovered: paths.filter((path) => !covered.includes(path)) };
}

export const SUITES = [BPG, TELMATE].flatMap((provider) => {
  const types = new Set(PROVIDERS.find(({ name }) => name === provider.name).guestTypes.values());
  return [...types].flatMap((type) => (type.disks ? suiteOf(provider, type) : []));
});

export function configurationOf(provider, resources) {
  const block = provider.name === "telmate" ? 'provider "proxmox" {\n  pm_parallel = 40\n}\n' : "";
  return { "main.tf": block + resources.join("") };
}
