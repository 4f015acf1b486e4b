// For a few seeds: the states and the cluster that the real providers made, and the edit that their plans then judged.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { brotliCompressSync, brotliDecompressSync } from "node:zlib";

const RECORDING = new URL("../recordings/sharing/sample.json.br", import.meta.url);

export const SAMPLE = Array.from({ length: 40 }, (_, seed) => seed);

/** A state is compared by its resources, since the binary and `--state` lay it out differently. */
export function summaryOf({ status, edits, causes, wrote }) {
  const files = Object.entries(wrote).map(([path, text]) => [
    path,
    path.endsWith(".tfstate") ? JSON.parse(text).resources : text,
  ]);
  return { status, edits, causes, wrote: Object.fromEntries(files) };
}

export function writeSample(results) {
  const runs = results.map((result) => ({
    seed: result.seed,
    ...result.given,
    summary: summaryOf(result),
  }));
  mkdirSync(new URL(".", RECORDING), { recursive: true });
  writeFileSync(RECORDING, brotliCompressSync(JSON.stringify(runs)));
}

export const readSample = () => JSON.parse(brotliDecompressSync(readFileSync(RECORDING)));
