// A sample of the cases that ran with the real providers: their plans, their guests, and what each apply did.
import { existsSync, readFileSync } from "node:fs";
import { clusterWith } from "../../gate/support.ts";
import { connectionEnvironment, requirementsOf } from "../../providers-live/support/providers.ts";
import { tfpx } from "../../support/run.ts";
import { temporaryTree } from "../../support/tree.ts";

export function recordedCases(type, { label }) {
  const url = new URL(`../../recordings/impact/${type}/${label}/cases.jsonl`, import.meta.url);
  return existsSync(url) ? readFileSync(url, "utf8").trim().split("\n").map(JSON.parse) : [];
}

/** The cluster as it stood before the apply, and `check(...flags)` for `tfpx check --plan` on these cases' plan. */
export async function replay(provider, cases, { files, env } = {}) {
  // A guest without a drive would be given one.
  const guests = cases.map(({ guest }) => ({ ...guest, config: { scsi0: undefined, ...guest.config } }));
  const cluster = await clusterWith({ guests });
  for (const { vmid, config, pending, pendingDeletes } of cases.map(({ guest }) => guest))
    Object.assign(cluster.guest(vmid), { config, pending, pendingDeletes: new Set(pendingDeletes) });
  const plan = {
    format_version: "1.2",
    planned_values: {},
    resource_changes: cases.flatMap(({ changes }) => changes),
    resource_drift: cases.flatMap(({ drift }) => drift),
  };
  const cwd = temporaryTree({ "versions.tf": requirementsOf(provider), "plan.json": JSON.stringify(plan), ...files });
  const check = (...flags) =>
    tfpx(["check", "--plan", "plan.json", ...flags], {
      cwd,
      env: { ...connectionEnvironment(provider, cluster), ...env?.(cluster) },
    });
  const json = async (...flags) => JSON.parse((await check("--json", ...flags)).stdout);
  return { cluster, check, json };
}
