import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { carryOut } from "../cures/carry-out.ts";
import {
  BPG,
  containerAddress,
  containerResource,
  liveRoot,
  requirementsOf,
  TELMATE,
  vmAddress,
  vmResource,
} from "./support/index.ts";

async function json(root, argv, options) {
  const { status, stdout } = await root.tfpx([...argv, "--json"], options);
  return { status, ...JSON.parse(stdout) };
}

async function follow(root, { cures: [cure] }) {
  expect(cure.steps).not.toEqual([]);
  for (const { status, output } of await carryOut(root, cure)) expect(status, output).toBe(0);
}

async function applied(context, provider, main) {
  const root = await liveRoot(context, provider, { files: { "main.tf": main } });
  await root.apply();
  return root;
}

describe.each([BPG, TELMATE])("$label", (provider) => {
  const [VM, CT] = [vmAddress(provider), containerAddress(provider)];

  test("H4, H5: another workspace's guest is left alone, whether or not its block is enabled here", async (context) => {
    const extra = 'lifecycle {\n    enabled = terraform.workspace == "default"\n  }';
    const root = await applied(context, provider, vmResource(provider, { extra }) + containerResource(provider));
    await root.run("workspace", "new", "lab");
    const problems = [
      { code: "owned-elsewhere", address: CT, message: expect.stringContaining('workspace "default"') },
    ];
    expect(await json(root, ["status"])).toMatchObject({ status: 2, missing: [], problems });
    expect(await json(root, ["import", "--missing"])).toMatchObject({ status: 2, imported: [], problems });
    const { imported, skipped } = await json(root, ["import", "--all"]);
    expect([imported, skipped.filter(({ owner }) => owner).map(({ address }) => address)]).toEqual([[], [VM, CT]]);
    expect((await root.tfpx(["import", "--vmid", "201", "--to", CT])).status).toBe(1);
  });

  test("H5: a sibling root module's guest is left alone", async (context) => {
    const root = await applied(context, provider, containerResource(provider));
    mkdirSync(join(root.directory, "../.git"));
    root.write({ "../other/main.tf": requirementsOf(provider) });
    const argv = ["import", "--chdir", "../other", "--vmid", "201"];
    const problems = [
      { code: "owned-elsewhere", message: expect.stringContaining(`${CT} in the root module ../root`) },
    ];
    expect(await json(root, argv)).toMatchObject({ status: 2, imported: [], problems });
  });

  test("H6: a block with a stranger's VMID is told to choose another", async (context) => {
    const root = await liveRoot(context, provider, {
      files: { "main.tf": vmResource(provider, { name: '"scratch"' }) },
    });
    root.cluster.addGuest({ vmid: 101, name: "payroll-db" });
    const before = structuredClone(root.cluster.guest(101).config);
    expect(await json(root, ["import", "--missing"])).toMatchObject({ status: 2, imported: [] });
    await follow(root, (await json(root, ["status"])).problems[0]);
    await root.apply();
    expect([root.cluster.guest(101).config, root.cluster.guest(102).config.name]).toEqual([before, "scratch"]);
  });

  test("H7: guests that were restored under other VMIDs are attached again", async (context) => {
    const root = await applied(context, provider, vmResource(provider) + containerResource(provider));
    root.cluster.restoreGuest(101, 150);
    root.cluster.restoreGuest(201, 250, { node: "birch" });
    root.cluster.addGuest({ vmid: 201, name: "payroll-db" });
    for (const code of ["gone", "vmid-reused"]) {
      await follow(
        root,
        (await json(root, ["status"])).problems.find((each) => each.code === code),
      );
    }
    const { actions, text } = await root.plan();
    expect(actions, text).toEqual({});
    expect(await json(root, ["status"])).toMatchObject({ status: 0, problems: [] });
  });

  test("H2: after the binary's own import, --to names a cure that ends on no replacement", async (context) => {
    const root = await applied(context, provider, vmResource(provider) + containerResource(provider));
    for (const [address, kind, vmid] of [
      [VM, "qemu", "101"],
      [CT, "lxc", "201"],
    ]) {
      await root.run("state", "rm", address);
      await root.run("import", address, provider === BPG ? `alder/${vmid}` : `alder/${kind}/${vmid}`);
      expect((await root.plan()).actions[address]).toBe("replace");
      const { status, problems } = await json(root, ["import", "--vmid", vmid, "--to", address]);
      expect([status, problems]).toMatchObject([2, [{ code: "state-incomplete" }]]);
      await follow(root, problems[0]);
    }
    const { actions, text } = await root.plan();
    expect(actions, text).toEqual({});
  });

  test("after count becomes for_each, status names relink", async (context) => {
    const counted = { name: '"web-${count.index}"', vmid: "201 + count.index", extra: "count = 2" };
    const keyed = { name: '"web-${each.value}"', vmid: "201 + each.value", extra: "for_each = { a = 0, b = 1 }" };
    const root = await applied(context, provider, containerResource(provider, counted));
    root.write({ "main.tf": containerResource(provider, keyed) });
    const { missing, problems } = await json(root, ["status"]);
    const expected = ["a", "b"].map((key) => ({ code: "address-changed", address: `${CT}["${key}"]` }));
    expect([missing, problems]).toMatchObject([[], expected]);
    await follow(root, problems[0]);
    expect((await root.plan()).actions).toEqual({});
  });
});
