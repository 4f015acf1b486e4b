import { describe, expect, onTestFinished, test } from "vitest";
import { requirementsOf } from "../../providers-live/support/providers.ts";
import { drivesOf, isGuestVolume, parseSize } from "../../simulator/drives.ts";
import { startCluster } from "../../simulator/index.ts";
import { tfpx } from "../../support/run.ts";
import { stateOf } from "../../support/states.ts";
import { temporaryTree } from "../../support/tree.ts";
import { configurationOf, SUITES } from "./fields/index.ts";
import { readRuns } from "./fields/recorded.ts";
import { faultsOf } from "./fields/verdicts.ts";

function restore(cluster, { vmid, type, status, config, pending }) {
  cluster.addGuest({ vmid, type, status, name: `g${vmid}`, config: { scsi0: undefined, rootfs: undefined } });
  Object.assign(cluster.guest(vmid), { config, pending });
  for (const [key, drive] of drivesOf(config))
    if (isGuestVolume(drive) && !key.startsWith("unused"))
      cluster.addVolume(drive.volume, { size: parseSize(drive.size) });
}

describe.for(SUITES.map((suite) => [suite.type, suite.provider.label, suite]))("%s, %s", ([, , suite]) => {
  const runs = readRuns(suite);

  test("every disk attribute of the provider has its cases, and each is recorded", () => {
    expect(suite.uncovered).toEqual([]);
    const withoutVmid = (text) => text?.replace(/\b(g?)\d{4}\b/g, "$1N");
    const stale = suite.cases.filter(({ name, after }) => withoutVmid(runs[name]?.block) !== withoutVmid(after));
    expect(stale.map(({ name }) => name)).toEqual([]);
  });

  test("disk diff forecasts what the real provider then did", async () => {
    const cluster = await startCluster();
    onTestFinished(() => cluster.close());
    const all = Object.values(runs);
    for (const { guest } of all) restore(cluster, guest);
    const cwd = temporaryTree({
      "versions.tf": requirementsOf(suite.provider),
      ...configurationOf(
        suite.provider,
        all.map(({ block }) => block),
      ),
      "state.json": stateOf(all),
    });
    const env = { TFPX_ENDPOINT: cluster.endpoint, TFPX_INSECURE: "1", TFPX_API_TOKEN: cluster.token };
    const { stdout, stderr } = await tfpx(["disk", "diff", "--json", "--state", "state.json"], { cwd, env });
    expect(stdout, stderr).toContain('"guests"');
    expect(faultsOf(runs, JSON.parse(stdout).guests)).toEqual([]);
  });
});
