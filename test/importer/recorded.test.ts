// What the real providers planned as empty in test/providers-live/import*.test.ts must still be what tfpx writes.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { BPG, TELMATE } from "../providers-live/support/providers.ts";
import { FLEET } from "./fleet.ts";
import { site } from "./support.ts";

const recorded = (scenario, { label }, name) =>
  readFileSync(new URL(`../recordings/${scenario}/${label}/${name}`, import.meta.url), "utf8");

for (const provider of [BPG, TELMATE]) {
  test(`${provider.label}: the fleet's blocks are the recorded ones`, async () => {
    const { json, files, cluster, resources } = await site({ provider, guests: FLEET });
    expect(await json(["import", "--all", "--templates"])).toMatchObject({ status: 0, problems: [] });
    expect(files()["imported.tf"]).toBe(recorded("import", provider, "imported.tf"));
    expect(files()["imported.tf"] + JSON.stringify(resources())).not.toMatch(/hunter2|\*{4}/);
    expect(resources()).toHaveLength(provider === BPG ? 0 : FLEET.length);
    expect(cluster.requests.filter(({ method }) => method !== "GET")).toEqual([]);
  });

  test(`${provider.label}: --missing writes the recorded state`, async () => {
    const read = (name) => recorded("import-missing", provider, name);
    const { json, resources } = await site({
      provider,
      files: { "main.tf": read("main.tf") },
      guests: JSON.parse(read("guests.json")),
      env: { TF_VAR_password: "correct-horse-battery" },
    });
    expect(await json(["import", "--missing"])).toMatchObject({ status: 0, problems: [] });
    expect(resources()).toEqual(JSON.parse(read("resources.json")));
  });
}
