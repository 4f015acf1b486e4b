import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { requirementsOf } from "../../providers-live/support/providers.ts";
import { startCluster } from "../../simulator/index.ts";
import { tfpx } from "../../support/run.ts";
import { stateOf } from "../../support/states.ts";
import { temporaryTree } from "../../support/tree.ts";
import { attributesOf, guestOf, restoreGuest, UNHARMED } from "./recorded.ts";
import { PROVIDERS_WITH_ROWS, rowsOf } from "./rows.ts";

/** The plans that a forecast allows. */
const PLANS = { nothing: /nothing/, unnoticed: /nothing/, "hidden-detach": /nothing/, replace: /replace/ };

describe.for(PROVIDERS_WITH_ROWS)("replay of $label", (provider) => {
  const text = readFileSync(new URL(`../../recordings/disks/${provider.label}/rows.jsonl`, import.meta.url), "utf8");
  const recorded = new Map(
    text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
      .map((each) => [each.label, each]),
  );

  test.for(rowsOf(provider))("$label ends on what the real provider planned as empty", async (row) => {
    const { before, after } = recorded.get(row.label);
    const cluster = await startCluster();
    onTestFinished(() => cluster.close());
    restoreGuest(cluster, row, before.guest);
    const cwd = temporaryTree({
      "versions.tf": requirementsOf(provider),
      [row.file]: row.edited,
      "state.json": stateOf([{ address: row.address, attributes: before.state }]),
    });
    const env = { TFPX_ENDPOINT: cluster.endpoint, TFPX_INSECURE: "1", TFPX_API_TOKEN: cluster.token };
    const run = (argv) => tfpx([...argv, "--state", "state.json"], { cwd, env });
    const read = (path) => readFileSync(join(cwd, path), "utf8");

    const [{ disks }] = JSON.parse((await run(["disk", "diff", "--json"])).stdout).guests;
    const forecasts = disks.flatMap(({ differences }) => differences.map(({ apply }) => PLANS[apply] ?? /update/));
    expect(
      forecasts.map((allowed) => allowed.test(before.plan)),
      `${before.plan}, not ${forecasts}`,
    ).toContain(true);

    expect(await run(row.argv)).toMatchObject({ status: 0 });
    expect(after.plan).toBe(row.awaitsRestart ? "update" : "nothing");
    expect(read(row.file)).toBe(after.text ?? row.edited);
    expect(attributesOf(JSON.parse(read("state.json")), row.label)).toEqual(after.state);
    expect(guestOf(cluster, row.vmid)).toEqual(after.guest);
    expect(cluster.record).toMatchObject(UNHARMED);
  });
});
