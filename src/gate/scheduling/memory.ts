import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import * as z from "zod/mini";
import { writeAtomically, writing } from "../../support/atomic-file.ts";
import { ifPossible } from "../../support/errors.ts";
import { readText } from "../../support/files.ts";
import type { Environment } from "../../support/io.ts";
import { parseJson } from "../../support/text.ts";
import { MOST_COPIES, type Tuning, UNTUNED } from "./tuner.ts";

const KEPT_FOR_MS = 90 * 24 * 3_600_000;

const amount = z.number().check(z.gte(0));
const rateSchema = z.object({ bytes: amount, bytesPerMs: amount, lockMs: amount });
const levelSchema = z.object({ rates: z.array(rateSchema), stretchMs: amount });
const fileSchema = z.object({
  version: z.literal(1),
  savedAt: amount,
  tuning: z.object({
    levels: z.array(levelSchema),
    ceiling: z.int().check(z.gte(1), z.lte(MOST_COPIES)),
    isLockBusy: z.boolean(),
    copiesDone: amount,
  }),
});

/** Undefined if the user has none, or wants none. */
export function cacheDirectory(env: Environment, platform: NodeJS.Platform = process.platform): string | undefined {
  const { TFPX_CACHE_DIR: own, XDG_CACHE_HOME: shared, HOME: home, LOCALAPPDATA: local } = env;
  if (own) return own === "off" ? undefined : own;
  const usual = platform === "win32" ? local : home && join(home, platform === "darwin" ? "Library/Caches" : ".cache");
  const base = shared && isAbsolute(shared) ? shared : usual;
  return base ? join(base, "tfpx") : undefined;
}

/** What earlier runs measured. Each storage has a file of its own, so runs on different storages do not undo each other. */
export class Memory {
  readonly #directory: string | undefined;

  constructor(cache: string | undefined) {
    this.#directory = cache && join(cache, "copies");
  }

  /** A file that is missing, damaged or old is a cold start. */
  recall(cluster: string, storage: string): Tuning {
    const directory = this.#directory;
    const text = directory && ifPossible(() => readText(join(directory, nameOf(cluster, storage)), 1));
    const saved = fileSchema.safeParse(parseJson(text ?? "")).data;
    return saved && Date.now() - saved.savedAt < KEPT_FOR_MS ? saved.tuning : UNTUNED;
  }

  keep(cluster: string, storage: string, tuning: Tuning): void {
    const directory = this.#directory;
    if (!directory) return;
    writing(directory, () => mkdirSync(directory, { recursive: true }));
    const text = JSON.stringify({ version: 1, storage, savedAt: Date.now(), tuning }, undefined, 2);
    writeAtomically(join(directory, nameOf(cluster, storage)), `${text}\n`);
  }
}

function nameOf(cluster: string, storage: string): string {
  const digest = createHash("sha256").update(JSON.stringify([cluster, storage]));
  return `${digest.digest("hex").slice(0, 24)}.json`;
}
