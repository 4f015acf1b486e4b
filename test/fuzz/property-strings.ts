import fc from "fast-check";
import { expect } from "vitest";
import { blockLines, formatted } from "../../src/hcl/block.ts";
import { parseFile } from "../../src/hcl/syntax/parse.ts";
import { asAttributes, describeGuest } from "../../src/providers/import.ts";
import { PROVIDERS } from "../../src/providers/registry.ts";
import { Settings } from "../../src/providers/settings.ts";
import { parseVersion } from "../../src/providers/version.ts";
import { formatDrive, formatOf, kindOf, notedSize, ownerOf, parseDrive, storageOf } from "../../src/pve/drives.ts";
import { toGuestDisks } from "../../src/pve/guest-disks.ts";
import { formatSize, parseSize } from "../../src/pve/sizes.ts";
import { AWKWARD, FLEET } from "../importer/fleet.ts";
import { clusterFor } from "../pve/support.ts";
import { pick, position, spliced, splices } from "./mutations.ts";

const WORDS = [
  ",size=",
  "1.5T",
  ",file=",
  ",volume=",
  ",media=cdrom",
  ",mp=/",
  "vm-1-",
  "cloudinit",
  "a:",
  ",base64=1",
];
const edits = splices(WORDS, { minLength: 1 });

/** As PVE gives them, with all that it adds to a new guest. */
async function samples() {
  const specs = [...FLEET, ...AWKWARD];
  const cluster = await clusterFor({ guests: specs });
  return specs.map(({ vmid }) => {
    const { config, ...guest } = cluster.guest(vmid);
    const values = Object.fromEntries(Object.entries(config).map(([key, value]) => [key, String(value)]));
    return { guest: { ...guest, tags: [] }, values };
  });
}

function checkValue(text) {
  const drive = parseDrive(text);
  const [bytes, owner, storage] = [notedSize(drive), ownerOf(drive.volume), storageOf(drive.volume)];
  if (drive.volume.trim() !== "") expect(parseDrive(formatDrive(drive))).toEqual(drive);
  if (bytes !== undefined) expect(parseSize(formatSize(bytes))).toBe(bytes);
  if (owner !== undefined) expect([Number.isSafeInteger(owner), storage]).toEqual([true, expect.any(String)]);
  if (kindOf(drive) === "volume") expect(drive.volume.startsWith(`${storage}:`)).toBe(true);
  expect(formatOf(drive)).toBeTypeOf("string");
  return kindOf(drive);
}

function checkGuest({ importer }, guest, values) {
  const [type, version] = [importer.writes[guest.type], parseVersion(importer.recommended.version)];
  toGuestDisks(Object.entries(values).map(([key, value]) => ({ key, value })));
  if (importer.cannotRead?.(guest, values)) return "declined";
  type.surprises?.(new Settings(values));
  const { fields } = describeGuest(importer, version, guest, values);
  const text = formatted(blockLines("guest", fields));
  expect(parseFile({ path: "imported.tf", text }).blocks).toHaveLength(1);
  // JSON has no NaN, Infinity or function, so state would get something else in their place.
  const attributes = asAttributes(fields, type.fields, version);
  expect(JSON.parse(JSON.stringify(attributes))).toEqual(attributes);
  return "described";
}

export const PROPERTY_STRINGS = {
  "a value is read as it was printed, with a size and an owner that PVE could hold": {
    runs: 500,
    async prepare() {
      const texts = (await samples())
        .flatMap(({ values }) => Object.values(values))
        .filter((text) => /[:=]/.test(text));
      return [fc.tuple(fc.constantFrom(...new Set(texts)), edits), (each) => checkValue(spliced(...each))];
    },
  },
  "a guest with damaged values is declined, or gives a block that parses and values that state can hold": {
    runs: 100,
    async prepare() {
      const guests = await samples();
      const changes = fc.array(fc.tuple(position, edits), { minLength: 1, maxLength: 4 });
      function check([provider, index, list]) {
        const { guest, values } = structuredClone(pick(guests, index));
        for (const [at, each] of list) {
          const key = pick(Object.keys(values), at);
          // PVE's JSON holds no half of a surrogate pair, and its numbers have 64 bits.
          values[key] = spliced(values[key], each)
            .toWellFormed()
            .replace(/(\d{18})\d+/g, "$1");
        }
        return checkGuest(pick(PROVIDERS, provider), guest, values);
      }
      return [fc.tuple(position, position, changes), check];
    },
  },
};
