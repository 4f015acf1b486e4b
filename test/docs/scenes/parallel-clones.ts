import { delimiter, join } from "node:path";
import { expect } from "vitest";
import { batch, gatedEnvironment } from "../../providers-live/support/batches.ts";
import { BPG, liveRoot, TELMATE } from "../../providers-live/support/index.ts";
import { quoted, TFPX, writeScript } from "../../support/launcher.ts";
import { temporaryTree } from "../../support/tree.ts";

const INSTANT = { scale: 0.2, copyPerGib: 0, lockHold: 0, lockHoldPerCopy: 0, start: 0, agentDelay: 0 };

function clones(count, timing, { isGated = true } = {}) {
  return async (context, provider) => {
    const { guests, files } = batch(provider, { layout: "shared", count });
    const root = await liveRoot(context, provider, { files, cluster: { guests, timing: { ...INSTANT, ...timing } } });
    const site = { ...root };
    if (isGated) behindGate(site);
    return site;
  };
}

function behindGate(site) {
  site.env = { ...site.env, ...gatedEnvironment(site.provider, site.cluster) };
}

/** Its `tfpx` leaves its process id in the file `pid`. */
function interruptible(start) {
  return async (context, provider) => {
    const [site, bin] = [await start(context, provider), temporaryTree()];
    writeScript(bin, "tfpx", `echo $$ > ${quoted(join(site.directory, "pid"))}\nexec ${quoted(...TFPX)} "$@"`);
    return { ...site, hasOwnTfpx: true, env: { ...site.env, PATH: bin + delimiter + process.env.PATH } };
  };
}

async function planIsEmpty(site) {
  expect((await site.plan()).actions).toEqual({});
}

export const scenes = {
  collide: {
    provider: BPG,
    start: clones(6, { lockHold: 2, lockHoldPerCopy: 1, copyPerGib: 1 }, { isGated: false }),
    steps: { behindGate },
    afterwards: planIsEmpty,
  },
  fast: {
    provider: BPG,
    start: clones(3, { copyPerGib: 4, fullSpeedCopies: 3 }),
    afterwards: planIsEmpty,
  },
  backup: {
    provider: BPG,
    start: clones(1),
    steps: {
      async holdLock({ cluster }) {
        const release = await cluster.holdStorageLock("ceph", "alder");
        cluster.inject({ path: /clone$/, when: () => cluster.record.failedTasks.length > 0, before: release });
      },
    },
    afterwards: planIsEmpty,
  },
  "lost-reply": {
    provider: BPG,
    start: clones(1),
    steps: { loseReply: ({ cluster }) => cluster.inject({ path: /clone$/, times: 1, reset: true, carriedOut: true }) },
    afterwards: ({ cluster }) => expect(cluster.requests.filter(({ path }) => path.endsWith("/clone"))).toHaveLength(1),
  },
  interrupt: {
    provider: TELMATE,
    start: interruptible(clones(1, { copyPerGib: 6 })),
    steps: {
      pressCtrlC({ cluster, read }) {
        cluster.inject({
          path: /\/tasks\/.*\/status$/,
          times: 1,
          before: () => process.kill(Number(read("pid")), "SIGINT"),
        });
      },
      awaitCopy: ({ cluster }) => Promise.all(cluster.tasks().map(({ ended }) => ended)),
    },
    async afterwards(site) {
      expect([site.cluster.guests().length, site.cluster.record.destroyed]).toEqual([2, []]);
      await planIsEmpty(site);
    },
  },
  tunnel: { provider: BPG, start: clones(1, {}, { isGated: false }), afterwards: planIsEmpty },
};
