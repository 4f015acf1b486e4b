// The weights. README.md says where each comes from.
import { randomFrom } from "../advice/random.ts";
import { BPG, TELMATE } from "../providers-live/support/providers.ts";
import { READERS } from "./readers.ts";
import { PASSAGES } from "./routes.ts";
import { SHARERS } from "./sharers.ts";
import { SOURCES } from "./sources.ts";

const MODULES = ["module", "module with count", "two modules"];
const EACH_SHARER = 0.15;
const READER_CHANCES = { output: 0.09, "VMID trigger": 0.09 };
const OTHER_READERS = 0.03;

/** The choices behind one configuration. Each has a stream of its own, so a new one leaves the others as they were. */
export function draw(seed) {
  const pick = (name, list) => randomFrom(`${seed} ${name}`).pick(list);
  const chance = (name, probability) => randomFrom(`${seed} ${name}`).chance(probability);
  const source = pick("source", Object.keys(SOURCES));
  const repetition = pick("repetition", ["single", "count", "for_each"]);
  const drawn = {
    seed,
    pick,
    chance,
    provider: pick("provider", [BPG, TELMATE]),
    type: pick("type", ["VM", "container"]),
    source,
    repetition,
    nesting: source.startsWith("module") || chance("nested", 0.5) ? pick("nesting", MODULES) : "root",
    hasEntries: source !== "module default" && chance("entries", 0.5),
    passage: source.startsWith("module") ? "direct" : pick("passage", Object.keys(PASSAGES)),
    isSensitive: chance("sensitive", EACH_SHARER),
    ignoresNode: chance("ignored", 0.05),
    moved: repetition === "single" ? 0 : pick("moved", [0, 1]),
    destination: pick("destination", ["birch", "cedar"]),
  };
  return {
    ...drawn,
    sharers: Object.keys(SHARERS).filter((name) => chance(name, EACH_SHARER) && (SHARERS[name].fits?.(drawn) ?? true)),
    readers: Object.keys(READERS).filter((name) => chance(`reader ${name}`, READER_CHANCES[name] ?? OTHER_READERS)),
  };
}

/** What was drawn, in words that can be counted. */
export function traitsOf(drawn) {
  return [
    `guest: ${drawn.provider.name} ${drawn.type}`,
    `written in: ${drawn.source}`,
    `written as: ${drawn.hasEntries ? "an entry for each guest" : "one value"}`,
    `block: ${drawn.repetition}`,
    `nesting: ${drawn.nesting}`,
    `passes through: ${drawn.passage}`,
    ...(drawn.isSensitive ? ["marked: sensitive"] : []),
    ...(drawn.ignoresNode ? ["marked: ignore_changes"] : []),
    ...drawn.sharers.map((name) => `shared with: ${name}`),
    ...drawn.readers.map((name) => `read by: ${name}`),
  ];
}
