// What test/providers-live/disk-fields.test.ts records with RECORD=1, and `npm test` replays.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { brotliCompressSync, brotliDecompressSync } from "node:zlib";

const FOLDER = new URL("../../../recordings/disk-fields/", import.meta.url);
const pathOf = ({ provider, type }) => new URL(`${type}-${provider.label}.json.br`, FOLDER);

/** By the name of the case: its block, its state and its guest before the apply, and the outcome. */
export function readRuns(suite) {
  return existsSync(pathOf(suite)) ? JSON.parse(brotliDecompressSync(readFileSync(pathOf(suite)))) : {};
}

/** The cases that were not run keep their recordings. */
export function recordRuns(suite, runs) {
  const all = { ...readRuns(suite), ...runs };
  const current = suite.cases.map(({ name }) => [name, all[name]]);
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(pathOf(suite), brotliCompressSync(JSON.stringify(Object.fromEntries(current))));
}
