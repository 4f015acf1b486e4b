import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { scheduledJob } from "../checks/scheduled-job.ts";
import { BPG, liveRoot, TELMATE, vmAddress, vmResource } from "./support/index.ts";

const BOTH = [BPG, TELMATE];
const JOBS = BOTH.flatMap((provider) => ["github", "gitlab"].map((name) => ({ name, provider })));

test.for(JOBS)(
  "O5, $provider.label: the $name job proposes only what plans empty",
  async ({ name, provider }, context) => {
    const root = await liveRoot(context, provider, {
      files: { "main.tf": vmResource(provider), ".gitignore": ".terraform/\n" },
    });
    const path = JSON.stringify(join(root.env.TMPDIR, "shared.tfstate"));
    root.write({ "backend.tf": `terraform {\n  backend "local" {\n    path = ${path}\n  }\n}\n` });
    await root.run("init", "-input=false");
    await root.apply();
    const job = await scheduledJob(name, { top: root.directory, env: root.env });
    async function expectRun(state) {
      const { exitCode, all } = await job.run();
      expect([exitCode, job.states().slice(1)], all).toEqual([0, [`${state} to main`]]);
    }

    root.cluster.failOver("alder", { to: "birch" });
    await expectRun("open");
    await job.sh("git fetch -q origin tfpx/sync-nodes && git checkout -q FETCH_HEAD");
    expect((await root.plan()).actions).toEqual({});

    root.cluster.setOnline("alder");
    root.cluster.move(101, "alder");
    expect((await root.plan()).actions).toEqual({ [vmAddress(provider)]: provider === BPG ? "replace" : "update" });
    await expectRun("closed");
    await job.sh("git checkout -q -");
    expect([await job.tip(), (await root.plan()).actions]).toEqual(["", {}]);
  },
);

test.for(BOTH)(
  "O13, $label: the hook follows a move although the backend takes two seconds",
  async (provider, context) => {
    const root = await liveRoot(context, provider, { files: { "main.tf": vmResource(provider) } });
    await root.apply();
    const state = await root.run("state", "pull");
    const backend = createServer((_, response) => setTimeout(() => response.end(state), 2000)).listen(0, "127.0.0.1");
    context.onTestFinished(() => void backend.close());
    await once(backend, "listening");
    const address = `http://127.0.0.1:${backend.address().port}`;
    root.write({
      "backend.tf": `terraform {\n  backend "http" {\n    address = "${address}"\n  }\n}\n`,
      "terraform.tfstate": "",
    });
    await root.run("init", "-input=false", "-reconfigure");
    root.cluster.move(101, "birch");
    // On a busy machine the cluster itself may miss the 1.2 s.
    await vi.waitUntil(async () => (await root.tfpx(["hook", "sync-nodes", "main.tf"])).status === 2, 90_000);
    expect((await root.plan()).actions).toEqual({});
  },
);
