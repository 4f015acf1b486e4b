import { expect, test } from "vitest";
import { attributesOf, guestOf, UNHARMED } from "../drift/disks/recorded.ts";
import { PROVIDERS_WITH_ROWS, rowsOf } from "../drift/disks/rows.ts";
import { BPG, liveRoot } from "./support/index.ts";

// ROWS=PATTERN runs only the cases whose names match, and records nothing.

const filesOf = (rows, stage) => Object.fromEntries(rows.map((row) => [row.file, row[stage]]));
const targets = (rows) => rows.map(({ address }) => `-target=${address}`);

async function setUp(root, rows) {
  await root.apply("-parallelism=40");
  root.write(filesOf(rows, "applied"));
  const reapplied = rows.filter((row) => row.applied !== row.created);
  if (reapplied.length > 0) await root.apply(...targets(reapplied));
  for (const row of rows) await row.gui?.(root.cluster, row.vmid);
  const refreshed = rows.filter((row) => row.isRefreshed);
  if (refreshed.length > 0) await root.apply("-refresh-only", ...targets(refreshed));
  root.write(filesOf(rows, "edited"));
}

test.for(PROVIDERS_WITH_ROWS)(
  "$label: one command empties the plan of each kind of disk drift",
  async (provider, context) => {
    const rows = rowsOf(provider).filter(({ label }) => label.match(process.env.ROWS ?? ""));
    const root = await liveRoot(context, provider, { files: filesOf(rows, "created") });
    await setUp(root, rows);
    const snapshot = async () => {
      const [state, plan] = [await root.state(), await root.plan()];
      const each = rows.map(({ label, vmid, address }) => ({
        plan: plan.actions[address] ?? "nothing",
        state: attributesOf(state, label),
        guest: guestOf(root.cluster, vmid),
      }));
      return { each, plan };
    };
    const before = await snapshot();
    root.cluster.clearRecord();
    for (const { argv, address } of rows) {
      expect.soft((await root.tfpx(["disk", "diff", address])).status, address).toBe(2);
      const { status, output } = await root.tfpx([...argv, address]);
      expect.soft(status, output).toBe(0);
    }
    expect.soft(root.cluster.record).toMatchObject(UNHARMED);
    const after = await snapshot();
    const waiting = rows.filter((row) => row.awaitsRestart);
    const updates = Object.fromEntries(waiting.map(({ address }) => [address, "update"]));
    expect.soft(after.plan.actions, after.plan.text).toEqual(updates);
    for (const { vmid } of waiting) await root.cluster.gui.restart(vmid);
    if (waiting.length > 0) expect.soft((await root.plan(...targets(waiting))).actions).toEqual({});
    const unrefreshed = await root.plan("-refresh=false");
    expect.soft(unrefreshed.actions, unrefreshed.text).toEqual({});
    const diff = await root.tfpx(["disk", "diff"]);
    expect(diff.status, diff.output).toBe(0);

    const lines = rows.map(({ label, file, edited }, index) => {
      const text = root.read(file) === edited ? undefined : root.read(file);
      return `${JSON.stringify({ label, before: before.each[index], after: { ...after.each[index], text } })}\n`;
    });
    if (!process.env.ROWS) root.record("disks", { "rows.jsonl": lines.join("") });
  },
);

test("--verify passes a patch and a push, and a later apply neither detaches nor restarts", async (context) => {
  const [{ file, created, edited, vmid }] = rowsOf(BPG);
  const root = await liveRoot(context, BPG, { files: { [file]: created } });
  await root.apply();
  root.write({ [file]: edited });
  root.cluster.clearRecord();
  const verified = { status: 0, stdout: expect.stringContaining("Verified with a real plan.") };
  expect(await root.tfpx(["disk", "push", "--yes", "--verify"])).toMatchObject(verified);
  await root.cluster.gui.resize(vmid, "scsi0", "20G");
  expect(await root.tfpx(["disk", "patch", "--verify"])).toMatchObject(verified);
  root.edit(file, "size = 10", "size = 11");
  await root.apply();
  expect(root.cluster.guest(vmid).config.scsi1).toContain("size=11G");
  expect(root.cluster.record).toMatchObject(UNHARMED);
});
