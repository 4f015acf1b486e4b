import { expect, test } from "vitest";
import { casesOf } from "../drift/settings/cases.ts";
import { guestsOf, keysIn, recordRun, restore } from "../drift/settings/recorded.ts";
import { MATRIX, SHAPES, TYPES } from "../drift/settings/shapes.ts";
import { FLEET } from "../importer/fleet.ts";
import {
  BPG,
  BPG_OLD,
  containerResource,
  liveRoot,
  TELMATE,
  TELMATE_2,
  TELMATE_RC6,
  TELMATE_RC09,
  vmResource,
} from "./support/index.ts";

// CASES=PATTERN runs only the settings whose names match, and records nothing.

const AT_ONCE = "-parallelism=40";

/** The change is made by hand, and a restart then puts in force what was pending. */
async function byHand(cluster, vmid, change) {
  await change(cluster, vmid);
  const { pending, pendingDeletes } = cluster.guest(vmid);
  if (Object.keys(pending).length + pendingDeletes.size > 0) await cluster.gui.restart(vmid);
}

test.for(MATRIX)(
  "%s, %s: sync adopts each setting, and the configuration then holds it",
  async ([name, shape], context) => {
    const [type, { files, addressOf }] = [TYPES[name], SHAPES[shape]];
    const cases = casesOf(name, shape)
      .filter((each) => each.name.match(process.env.CASES ?? ""))
      .map((each) => ({ ...each, address: addressOf(type, each.name) }));
    const provider =
      type.provider.name === "telmate" ? { "provider.tf": 'provider "proxmox" {\n  pm_parallel = 40\n}\n' } : {};
    const root = await liveRoot(context, type.provider, { files: { ...files(type, cases), ...provider } });
    const { cluster } = root;
    const diff = async () => JSON.parse((await root.tfpx(["diff", "--json"])).stdout);
    const snapshot = async () => ({ files: root.configuration(), state: await root.state() });
    for (const pool of ["one", "two"]) cluster.addPool(pool);
    await root.apply(AT_ONCE);
    const [applied, before] = [guestsOf(cluster), await snapshot()];
    expect.soft((await diff()).differences).toEqual([]);

    for (const { vmid, change } of cases) await byHand(cluster, vmid, change);
    const changed = guestsOf(cluster);
    cluster.clearRecord();
    expect
      .soft(keysIn(await diff(), "cluster"))
      .toEqual(Object.fromEntries(cases.map(({ address, keys }) => [address, keys])));
    const sync = await root.tfpx(["sync", "--no-pins"]);
    expect.soft(sync.status, sync.stdout + sync.stderr).toBe(0);
    const [after, plan] = [await snapshot(), await root.plan(AT_ONCE)];
    expect.soft(plan.actions, plan.text).toEqual({});
    expect.soft((await diff()).differences).toEqual([]);
    expect(cluster.requests.filter(({ method, path }) => method !== "GET" && !path.includes("/agent/"))).toEqual([]);

    restore(cluster, applied);
    for (const { vmid, back } of cases) if (back) await byHand(cluster, vmid, back);
    const expected = cases.filter(({ isRead }) => isRead).map(({ address }) => [address, "update"]);
    expect((await root.plan(AT_ONCE)).actions).toEqual(Object.fromEntries(expected));
    if (process.env.RECORD === "1" && !process.env.CASES) recordRun(name, shape, { applied, changed, before, after });
  },
);

/** What stays with a guest: its identity, its drives and what names them, and `console`, which bpg misreads. */
const OWN =
  /^(name|hostname|template|smbios1|vmgenid|meta|boot|bootdisk|rootfs|lxc|console|(ide|sata|scsi|virtio|mp|unused|efidisk|tpmstate)\d+)$/;
const partOf = (config, isOwn) => Object.fromEntries(Object.entries(config).filter(([key]) => OWN.test(key) === isOwn));

test.for([BPG, TELMATE])(
  "$label: each guest of a varied fleet takes its neighbour's settings",
  async (provider, context) => {
    const root = await liveRoot(context, provider, { cluster: { guests: FLEET } });
    const json = async (...argv) => JSON.parse((await root.tfpx([...argv, "--json"])).stdout);
    const { imported } = await json("import", "--all", "--templates");
    await root.apply(AT_ONCE);
    expect.soft((await json("diff")).differences.filter(({ setting }) => setting !== "disks")).toEqual([]);

    const old = guestsOf(root.cluster);
    for (const { vmid, type, config } of old) {
      const peers = old.filter((each) => each.type === type);
      const next = peers.find((each) => each.vmid > vmid) ?? peers[0];
      root.cluster.guest(vmid).config = { ...partOf(config, true), ...partOf(next.config, false) };
    }
    const { problems } = await json("sync");
    const [plan, declined] = [await root.plan(AT_ONCE), problems.map(({ address }) => address)];
    const left = Object.keys(plan.actions).filter((address) => !declined.includes(address));
    expect(left, plan.text).toEqual([]);
    expect(new Set(declined).size).toBeLessThan(imported.length / 4);
  },
);

test.for([BPG_OLD, TELMATE_2, TELMATE_RC6, TELMATE_RC09])(
  "$label: sync adopts the common settings",
  async (provider, context) => {
    const [vm, container] =
      provider === BPG_OLD
        ? ['tags = ["a"]\n  memory {\n    dedicated = 1024\n  }', 'tags = ["a"]']
        : [
            `tags = "a"${provider === TELMATE_RC09 ? '\n  cores = 1\n  power_state = "running"\n  startup_shutdown {}' : ""}`,
            'tags = "a"\n  memory = 512',
          ];
    const main = vmResource(provider, { extra: vm }) + containerResource(provider, { extra: container });
    const root = await liveRoot(context, provider, { files: { "main.tf": main } });
    await root.apply();
    expect((await root.tfpx(["diff"])).stdout).toContain("no difference");
    for (const [vmid, net1] of [
      [101, "virtio,bridge=vmbr1"],
      [201, "name=eth1,bridge=vmbr1"],
    ])
      await byHand(root.cluster, vmid, ({ gui }) => gui.set(vmid, { memory: 4096, tags: "a;b", net1 }));
    const { status, stdout } = await root.tfpx(["sync", "--verify"]);
    expect([status, stdout]).toEqual([0, expect.stringContaining("It changes no resource.")]);
  },
);
