// What test/providers-live/settings.test.ts records with RECORD=1, and CI replays.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { brotliCompressSync, brotliDecompressSync } from "node:zlib";

const FOLDER = new URL("../../recordings/settings/", import.meta.url);
const pathOf = (type, shape) => new URL(`${type}-${shape}.json.br`, FOLDER);

export const readRun = (type, shape) => JSON.parse(brotliDecompressSync(readFileSync(pathOf(type, shape))));

export function recordRun(type, shape, run) {
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(pathOf(type, shape), brotliCompressSync(JSON.stringify(run)));
}

/** All of the guests that a setting is read from, as plain data. */
export const guestsOf = (cluster) =>
  structuredClone(
    cluster.guests().map(({ vmid, type, node, status, pool, config }) => ({ vmid, type, node, status, pool, config })),
  );

/** Gives the cluster's guests these settings, as if each had been restarted with them. */
export function restore(cluster, guests) {
  for (const guest of guests) Object.assign(cluster.guest(guest.vmid), { pool: undefined }, structuredClone(guest));
}

/** By address, the keys that `diff --json` lists. */
export function keysIn({ differences }, side) {
  const keys = {};
  for (const { address, setting } of differences.filter((each) => !side || each.side === side))
    keys[address] = [...new Set([...(keys[address] ?? []), setting])].sort();
  return keys;
}
