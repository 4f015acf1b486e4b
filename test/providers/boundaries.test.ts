import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { PROVIDERS } from "../../src/providers/registry.ts";
import { readTree } from "../support/tree.ts";
import { RELEASES, recordedSchema } from "./schemas.ts";

const SOURCE = fileURLToPath(new URL("../../src", import.meta.url));

/** An attribute of one word, such as `name`, cannot be told from prose, so only those with an underscore count. */
function providerWords() {
  const attributes = RELEASES.flatMap((release) => Object.values(recordedSchema(release)).join(" ").split(/[ .]/));
  const variables = PROVIDERS.flatMap(({ connection }) => Object.values(connection.names).map(([, name]) => name));
  return new Set([...attributes.filter((name) => name.includes("_")), ...variables]);
}

function offencesIn(text, words) {
  const names = PROVIDERS.map(({ name }) => name);
  return (text.match(/\w+/g) ?? []).filter(
    (word) => words.has(word) || /^proxmox_\w/.test(word) || names.some((name) => word.toLowerCase().includes(name)),
  );
}

test("no provider's name, type, attribute or variable stands outside src/providers", () => {
  const words = providerWords();
  // The pages of `explain` are text of the manual, and decide nothing.
  const outside = Object.entries(readTree(SOURCE)).filter(([path]) => !/^(providers|explain\/pages)\//.test(path));
  expect(outside.flatMap(([path, text]) => offencesIn(text, words).map((word) => `${path}: ${word}`))).toEqual([]);
  expect(offencesIn("isTelmate(proxmox_lxc.node_name, PM_PASS, name)", words)).toHaveLength(4);
});

function loadedBy(path, found = new Set()) {
  if (found.has(path)) return found;
  found.add(path);
  for (const [, target] of readFileSync(path, "utf8").matchAll(
    /^(?:import|export) (?!type )[^;]*?from "(\.[^"]+\.ts)";/gm,
  ))
    loadedBy(join(dirname(path), target), found);
  return found;
}

test("tfpx external loads nothing of the providers but their connections", () => {
  const loaded = [...loadedBy(join(SOURCE, "commands/external.ts"), loadedBy(join(SOURCE, "cli.ts")))];
  const own = loaded.map((path) => relative(SOURCE, path)).filter((path) => path.startsWith("providers"));
  expect(own.length).toBeGreaterThan(0);
  expect(own.filter((path) => !path.includes("connection"))).toEqual([]);
});
