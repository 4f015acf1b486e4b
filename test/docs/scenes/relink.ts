import { expect } from "vitest";
import { BPG } from "../../providers-live/support/providers.ts";
import { example, mustRun } from "../example.ts";

const WEB = "proxmox_virtual_environment_vm.web";

async function applyMoves({ provider, cluster }, run) {
  if (provider) await mustRun(run, "tofu apply -auto-approve");
  expect(cluster.requests.filter(({ method }) => method !== "GET")).toEqual([]);
}

export const scenes = {
  refactor: { start: example(), afterwards: applyMoves, endsEmpty: true },
  restored: { start: example(({ cluster }) => void cluster.restoreGuest(101, 105)), endsEmpty: true },
  twice: {
    start: example(({ cluster }) => {
      cluster.restoreGuest(101, 106, { keep: true });
      cluster.restoreGuest(101, 105);
    }),
    endsEmpty: true,
  },
  imported: {
    provider: BPG,
    start: example(async ({ run }) => {
      await run("state", "rm", WEB);
      await run("import", WEB, "alder/101");
    }),
    endsEmpty: true,
  },
};
