import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { readTree, writeTree } from "../../support/tree.ts";

const RECORDINGS = fileURLToPath(new URL("../../recordings", import.meta.url));

/** Replaces what differs from one run or machine to the next. */
function scrub(text, { directory, cluster }) {
  const ports = cluster.nodes.map((node) => cluster.portOf(node)).join("|");
  return text
    .replaceAll(directory, ".")
    .replaceAll(dirname(directory), "..")
    .replace(new RegExp(`(?<=127\\.0\\.0\\.1|localhost):(${ports})\\b`, "g"), ":8006")
    .replace(/("lineage": ?")[^"]+/g, (_all, key) => `${key}00000000-0000-4000-8000-000000000000`)
    .replace(/("timestamp": ?")[^"]+/g, (_all, key) => `${key}2025-01-01T00:00:00Z`);
}

/** The root's own files, without state or the lock file, whose hashes depend on the platform. */
export function configurationOf({ directory }) {
  const entries = Object.entries(readTree(directory));
  return Object.fromEntries(entries.filter(([path]) => !/\.tfstate|\.terraform\.lock\.hcl$/.test(path)));
}

/** With RECORD=1, writes `{path: text or JSON value}` to test/recordings/SCENARIO/PROVIDER-VERSION/. */
export function record(root, scenario, files) {
  if (process.env.RECORD !== "1") return;
  const asText = (content) => (typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`);
  const scrubbed = Object.entries(files).map(([path, content]) => [path, scrub(asText(content), root)]);
  writeTree(join(RECORDINGS, scenario, root.provider.label), Object.fromEntries(scrubbed));
}
