import { expect, test } from "vitest";
import { writeChange } from "../../src/changes/write.ts";
import { ChangeDraft } from "../../src/drift/change.ts";
import { DISKS } from "../../src/drift/disks/adopt.ts";
import { observe, planChange, recheck } from "../../src/drift/engine.ts";
import { NODES } from "../../src/drift/nodes/adopt.ts";
import { setArguments } from "../../src/drift/set-arguments.ts";
import { changedSide, followsCluster } from "../../src/drift/three-way.ts";
import { attributesOf } from "../../src/hcl/block.ts";
import { fromPlain } from "../../src/hcl/values.ts";
import { Clusters } from "../../src/project/clusters.ts";
import { editContextOf } from "../../src/project/neighbours.ts";
import { destinationOf, Project } from "../../src/project/project.ts";
import { readGuestConfig } from "../../src/pve/guest-config.ts";
import { proveChange } from "../../src/rewrite/proof.ts";
import { tfpx } from "../../src/support/cure.ts";
import { diskBlock, diskEstate, entry, vmBlock } from "./disks/support.ts";

const sideOf = (configured, stored, live) =>
  changedSide({
    configuredIsLive: configured === live,
    configuredIsStored: configured === stored,
    storedIsLive: stored === live,
  });

test.each([
  ["a", "a", "a", "none", [false, false]],
  ["a", "a", "b", "cluster", [true, true]],
  ["b", "a", "a", "configuration", [false, true]],
  ["b", "a", "b", "state", [false, false]],
  ["b", "a", "c", "conflict", [false, true]],
])("configuration %s, state %s and cluster %s: %s", (configured, stored, live, side, follows) => {
  expect(sideOf(configured, stored, live)).toBe(side);
  expect([false, true].map((prefersCluster) => followsCluster(side, prefersCluster))).toEqual(follows);
});

async function planned({ cwd, env, statePath }, kinds) {
  const options = { directory: cwd, cwd, env, variables: [], stateFile: statePath, connection: {} };
  const project = await Project.open(options);
  const observed = await observe(project, new Clusters({ env }));
  const result = await planChange(observed, kinds, new ChangeDraft(project), {});
  return {
    ...result,
    harms: proveChange(await editContextOf(project), result.change),
    recheck: async () => (await recheck(project, new Clusters({ env }), result.change, kinds)).map(({ code }) => code),
    write: () => writeChange(result.change, destinationOf(options)),
  };
}

test.for([[[NODES, DISKS]], [[DISKS, NODES]]])("one change holds a move and a grown disk (%#)", async ([kinds]) => {
  const main = vmBlock(diskBlock("scsi0", 8));
  const place = await diskEstate(main);
  const before = place.stored("vm");
  place.cluster.move(100, "birch");
  await place.gui.resize(100, "scsi0", "20G");

  const change = await planned(place, kinds);
  expect([change.diagnostics, change.harms, await change.recheck()]).toEqual([[], [], []]);
  await change.write();
  expect(place.read()).toBe(vmBlock(diskBlock("scsi0", 20)).replace("alder", "birch"));
  expect([place.stored("vm").node_name, place.slots()]).toEqual(["birch", ["scsi0 20"]]);
  for (const argv of [["status"], ["disk", "diff"]]) expect((await place.run(argv)).status).toBe(0);

  expect((await place.run(["undo"])).status).toBe(0);
  expect([place.read(), place.stored("vm")]).toEqual([main, before]);

  place.cluster.move(100, "cedar");
  await place.gui.resize(100, "scsi0", "30G");
  expect((await change.recheck()).sort()).toEqual(["disks-changed-again", "moved-again"]);
});

test("a pin and a new block of the same file are one change", async () => {
  const main = vmBlock(`  count     = 2\n${diskBlock("scsi0", 8)}`);
  const addresses = [0, 1].map((index) => `proxmox_virtual_environment_vm.vm[${index}]`);
  const place = await diskEstate(main, { addresses });
  place.cluster.move(101, "birch");
  for (const vmid of [100, 101]) await place.gui.set(vmid, { scsi1: "ceph:10" });
  const change = await planned(place, [NODES, DISKS]);
  expect([change.diagnostics, change.harms]).toEqual([[], []]);
  await change.write();
  expect(place.read()).toMatch(/lookup\(local\.tfpx_pins.*"scsi1"/s);
  for (const argv of [["status"], ["disk", "diff"]]) expect((await place.run(argv)).status).toBe(0);
  await place.run(["undo"]);
  expect(place.files()).toEqual({ "main.tf": main });
});

test("a third kind of field needs no stage of its own", async () => {
  const memory = {
    name: "memory",
    compare: ({ guests }) =>
      Promise.all(
        guests.map(async ({ guest, client, live }) => {
          const value = Number((await readGuestConfig(client, live, { withPending: true })).memory);
          const [configured, stored] = [attributesOf(guest.instance, null), guest.state.attributes];
          return { guest, value, side: sideOf(configured.memory[0].dedicated, stored.memory[0].dedicated, value) };
        }),
      ),
    async adopt(compared, change, { prefersCluster }) {
      const adopted = compared.filter(({ side }) => followsCluster(side, prefersCluster));
      const requests = adopted.map(({ guest: { address }, value }) => ({
        address,
        shown: String(value),
        goal: { address, argument: "memory[0].dedicated", value: fromPlain(value) },
      }));
      await setArguments(change, requests, { field: "memory", rerun: tfpx("sync") });
      for (const { guest, value } of adopted) change.stateOf(guest.state).set(["memory", 0, "dedicated"], value);
      return { summary: "memory", fixes: [], diagnostics: [] };
    },
    recheck: async () => [],
  };
  const main = vmBlock(`  memory {\n    dedicated = 512\n  }\n${diskBlock("scsi0", 8)}`);
  const place = await diskEstate(main, { attributes: { disk: [entry("scsi0", 8)], memory: [{ dedicated: 512 }] } });
  place.cluster.move(100, "birch");
  place.cluster.guest(100).config.memory = "4096";
  await (await planned(place, [NODES, DISKS, memory])).write();
  expect(place.read()).toBe(main.replace("alder", "birch").replace("512", "4096"));
  expect(place.stored("vm")).toMatchObject({ node_name: "birch", memory: [{ dedicated: 4096 }] });
});
