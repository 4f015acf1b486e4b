// The descriptions against what the real providers print, as test/providers-live/descriptions.test.ts records it.
import { describe, expect, test } from "vitest";
import { CONNECTIONS, connectionArguments } from "../../src/providers/connection/layers.ts";
import { text } from "../../src/providers/fields.ts";
import { isUnknownType, PROVIDERS } from "../../src/providers/registry.ts";
import { isTooNew, tableFor } from "../../src/providers/table.ts";
import { isBefore, parseVersion } from "../../src/providers/version.ts";
import { firstSlot, RELEASES, recordedSchema } from "./schemas.ts";

const isIn = (path, start) => path === start || path.startsWith(`${start}.`);
const has = (paths, start) => paths.some((path) => isIn(path, start));

/** Each field that tfpx uses with a version, and whether the description says that the version lacks it. */
function fieldsOf(table, version, prefix = "", isLacking = false) {
  return Object.entries(tableFor(table, version)).flatMap(([name, entry]) => {
    const lacks = isLacking || isTooNew(entry, version);
    if (entry.fields) return fieldsOf(entry.fields, version, `${prefix}${name}.`, lacks);
    return { path: firstSlot(prefix + name), lacks, isFromPve: !!(entry.key ?? entry.read ?? entry.fromDrive) };
  });
}

function releasesWith(provider, type) {
  return RELEASES.filter(({ name }) => name === provider.name).flatMap((release) => {
    const paths = recordedSchema(release)[type]?.split(" ");
    return paths ? { ...release, parsed: parseVersion(release.version), paths } : [];
  });
}

function argumentsNamedBy(type, releases) {
  const clones = releases.map(({ parsed }) => type.clone?.(parsed) ?? {});
  return [
    ...[type.nodeArguments, type.nodeOutputs, type.vmidArgument, type.nameArgument, type.nodeList].flat(),
    ...[type.templateArgument, type.haArgument, type.scsiController?.argument],
    ...clones.flatMap(({ vmid, name, node }) => [vmid, name, node]),
  ].flatMap((path) => path?.replace(/\[\d+\]/g, "") ?? []);
}

const EXPECTED = [
  // It was there, but did nothing.
  "initialization.upgrade is already in 0.57.0",
  // The CPU's type, before the name went to a block.
  "cpu is neither described nor left out",
];

function mismatches(type, releases) {
  const fields = releases.flatMap((release) =>
    fieldsOf(type.fields, release.parsed).map((each) => ({ ...each, release })),
  );
  const described = new Set(fields.map(({ path }) => path));
  const [leftOut, real] = [type.leftOut.split(/\s+/), releases.flatMap(({ paths }) => paths)];
  // A version for which no block is written needs only the attributes of its disks.
  const isUsed = ({ path, release }) => isIn(path, "disk") || !isBefore(release.parsed, type.oldest ?? "0");
  const found = new Set([
    ...[...described, ...leftOut, ...argumentsNamedBy(type, releases)]
      .filter((path) => !has(real, path))
      .map((path) => `${path} is in no version`),
    ...real
      .filter((path) => !described.has(path) && !leftOut.some((start) => isIn(path, start)))
      .map((path) => `${path} is neither described nor left out`),
    ...leftOut.filter((start) => has([...described], start)).map((path) => `${path} is both described and left out`),
    ...fields
      .filter(({ path, lacks, release }) => lacks && release.paths.includes(path))
      .map(({ path, release }) => `${path} is already in ${release.version}`),
    ...fields
      .filter((each) => each.isFromPve && !each.lacks && isUsed(each) && !each.release.paths.includes(each.path))
      .map(({ path, release }) => `${path} is not in ${release.version}`),
  ]);
  return [...found].filter((each) => !EXPECTED.includes(each));
}

describe.each(PROVIDERS)("$name", (provider) => {
  const pathsOf = (type) => releasesWith(provider, type).flatMap(({ paths }) => paths);

  test.each([...new Set(provider.guestTypes.values())])("$names has the attributes of the real provider", (type) => {
    expect(
      mismatches(
        type,
        type.names.flatMap((name) => releasesWith(provider, name)),
      ),
    ).toEqual([]);
  });

  test("its types are those of the real provider", () => {
    const real = RELEASES.filter(({ name }) => name === provider.name).flatMap((each) =>
      Object.keys(recordedSchema(each)),
    );
    const { guestTypes, fileTypes, idHolders, haTypes, otherTypes } = provider;
    const named = [guestTypes, fileTypes, idHolders, haTypes, otherTypes].flatMap((each) => [...each.keys()]);
    expect(["provider", ...named].sort()).toEqual([...new Set(real)].sort());
    expect(named.filter(isUnknownType)).toEqual([]);
  });

  test("its other resources and its block have the arguments that it names", () => {
    const named = [
      ...[...provider.fileTypes].map(([name, type]) => [name, type.nodeArgument, type.refetchArgument]),
      ...[...provider.haTypes].map(([name, type]) => [name, type.guestArgument, type.stateArgument]),
      ...provider.idHolders,
      ...[...(provider.attachedTypes ?? [])].map(([name, type]) => [name, type.nodeArgument]),
      ...[...(provider.nodeTypes ?? [])].filter(([name]) => provider.otherTypes.has(name)),
      ["provider", ...connectionArguments(provider.name), provider.traits(undefined).throttle?.argument],
    ];
    for (const [type, ...names] of named)
      expect(pathsOf(type), type).toEqual(expect.arrayContaining(names.filter(Boolean)));
    expect(CONNECTIONS.get(provider.name)).toBe(provider.connection);
  });
});

test("a misspelt attribute, a missing one and a wrong first version are all found", () => {
  const [bpg] = PROVIDERS;
  const type = bpg.guestTypes.get("proxmox_virtual_environment_vm");
  const { bios, ...rest } = type.fields;
  const fields = { ...rest, bois: bios, hotplug: text("hotplug"), machine: text("machine", { since: "0.60.0" }) };
  expect(mismatches({ ...type, fields }, releasesWith(bpg, type.names[0]))).toEqual([
    "bois is in no version",
    "bios is neither described nor left out",
    "machine is already in 0.57.0",
    "hotplug is not in 0.57.0",
    "bois is not in 0.57.0",
    "bois is not in 0.111.1",
  ]);
});

test.each([
  ["proxmox_container", true],
  ["proxmox_virtual_environment_lxc", true],
  ["proxmox_vm", false],
  ["proxmox_haresource", false],
  ["proxmox_virtual_environment_pool", false],
  ["proxmox_lxc_disk", false],
  ["terraform_data", false],
])("H13: whether %s is an unknown type", (type, expected) => {
  expect(isUnknownType(type)).toBe(expected);
});
