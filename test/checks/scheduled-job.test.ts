import { describe, expect, test } from "vitest";
import { estate } from "../support/estate.ts";
import { BPG_VM } from "../support/states.ts";
import { writeTree } from "../support/tree.ts";
import { scheduledJob } from "./scheduled-job.ts";
import { vm } from "./support.ts";

const [A, B] = [`${BPG_VM}.a[0]`, `${BPG_VM}.a[1]`];
const [OPEN, CLOSED] = ["open to main", "closed to main"];
const SLOW = { timeout: 240_000 };

describe.each(["github", "gitlab"])("the job of init %s", (name) => {
  async function open() {
    const site = await estate({
      files: {
        "my infra/main.tf": vm("a", '  count     = 2\n  node_name = "alder"\n  name      = "guest-${count.index}"'),
      },
      guests: { [A]: "alder", [B]: "alder" },
      directory: "my infra",
    });
    // As the real one does, this init leaves a file that is not to be committed.
    const programs = { tofu: "touch .terraform.lock.hcl" };
    const job = await scheduledJob(name, { ...site, programs, flags: `--state "${site.statePath}"` });
    async function expectRun(status, states, env) {
      const { exitCode, all } = await job.run(env);
      expect([exitCode, job.states()], all).toEqual([status, [OPEN, ...states]]);
      return job.tip();
    }
    return { ...site, job, expectRun };
  }

  test("O5: keeps one request up to date, and withdraws it when the guest is back", SLOW, async () => {
    const { top, job, move, stateText, expectRun } = await open();
    const before = stateText();
    expect(await expectRun(0, [])).toBe("");
    move({ [B]: "birch" });
    const first = await expectRun(0, [OPEN]);
    expect(await job.git(`show --name-only --format= ${first}`)).toBe("my infra/main.tf\nmy infra/tfpx_pins.tf");
    expect(await expectRun(0, [OPEN])).toBe(first);

    move({ [B]: "cedar" });
    writeTree(top, { "README.md": "A colleague's work.\n" });
    await job.commit();
    const second = await expectRun(0, [OPEN]);
    expect(await job.git(`rev-parse ${second}^`)).toBe(await job.git("rev-parse main"));
    expect((await job.git(`show ${second}`)).match(/birch|cedar/g)).toEqual(["cedar"]);

    move({ [B]: "alder" });
    expect(await expectRun(0, [CLOSED])).toBe("");
    move({ [B]: "birch" });
    await expectRun(0, [CLOSED, OPEN]);
    expect(stateText()).toBe(before);
  });

  test("proposes a changed setting once its command is sync", SLOW, async () => {
    const { cluster, vmidOf, job, expectRun } = await open();
    cluster.guest(vmidOf(B)).config.name = "renamed";
    expect(await expectRun(0, [])).toBe("");
    const proposed = await expectRun(0, [OPEN], { TFPX_COMMAND: "sync --only node,name" });
    expect(await job.git(`show ${proposed}`)).toMatch(/Adopt changes from the cluster[\s\S]*"renamed"/);
  });

  test("O5: neither an error nor another job withdraws it, and a lost guest does not keep it", SLOW, async () => {
    const { cluster, move, vmidOf, expectRun } = await open();
    cluster.removeGuest(vmidOf(A));
    move({ [B]: "birch" });
    const proposed = await expectRun(2, [OPEN]);
    move({ [B]: "alder" });
    // The job would wait three minutes for a cluster that answers 500.
    const restore = cluster.inject({ path: /./, status: 403 });
    expect(await expectRun(1, [OPEN])).toBe(proposed);
    restore();
    expect(await expectRun(1, [OPEN], { GITHUB_REF_NAME: "release", CI_COMMIT_BRANCH: "release" })).toBe(proposed);
    expect(await expectRun(2, [CLOSED])).toBe("");
  });
});
