import { rmSync } from "node:fs";
import { describe, test } from "vitest";
import { expectNoLoss, expectWhole, guestNamed, holdersIn, isWrite } from "../push/keeping/data.ts";
import { readTree } from "../support/tree.ts";
import { BPG, TELMATE } from "./support/index.ts";
import { rootWithData } from "./support/keeping.ts";

const FLEET = [
  { kind: "vm", label: "db", vmid: 101 },
  { kind: "vm", label: "mail", vmid: "null" },
  { kind: "container", label: "files", vmid: 201 },
  { kind: "container", label: "wiki", vmid: "null" },
];
const [VM, , CONTAINER] = FLEET;

async function expectSettled({ expect }, root, result, options) {
  expect(result.status, result.output).toBe(0);
  expectWhole(root.cluster, root.written, { message: result.output, ...options });
  const { actions, text } = await root.plan();
  expect(actions, text).toEqual({});
}

const filesOf = ({ directory }) => Object.entries(readTree(directory)).filter(([path]) => !/terraform/.test(path));

describe.concurrent.for([BPG, TELMATE])("$label", (provider) => {
  test("a new template, then -replace: VMs and containers keep their data, and never boot without it", async (context) => {
    const { expect } = context;
    const root = await rootWithData(context, provider, FLEET);
    const { cluster, written } = root;
    root.changeTemplate();
    const files = filesOf(root);
    const without = await root.tfpxGated(["plan"]);
    expect(without.stdout).toContain(
      "frees ceph:vm-101-disk-1 (scsi1, 32G), a data volume; to keep it, pass --keep-data",
    );
    const planned = await root.tfpxGated(["plan", "--keep-data"]);
    expect([planned.status, cluster.requests.filter(isWrite)], planned.output).toEqual([0, []]);
    expect(planned.stdout).toMatch(
      /keeps ceph:vm-101-disk-1 \(scsi1, 32G\)\n +frees ceph:vm-101-disk-0 \(scsi0, 8G\)\n/,
    );

    for (const args of [[], root.addresses.map((address) => `-replace=${address}`)]) {
      const old = written.map(({ name }) => guestNamed(cluster, name).identity);
      const result = await root.keep(...args);
      await expectSettled(context, root, result);
      expect(result.stderr).not.toContain("blank");
      for (const { name, slot, identity } of written) {
        expect(old).not.toContain(guestNamed(cluster, name).identity);
        expect(guestNamed(cluster, name).firstBoot[slot], name).toBe(identity);
      }
    }
    expect(filesOf(root)).toEqual(files);
  });

  test("a raised size and a new option reach the old volume", async (context) => {
    const root = await rootWithData(context, provider, [VM, CONTAINER]);
    root.changeTemplate();
    // Telmate never sends a mount point's `backup = true`, with or without tfpx.
    const options = provider === BPG ? "backup = false\n    replicate = false" : "replicate = true";
    root.edit("main.tf", /(size +=) ("?)32(G?"?)/g, `$1 $240$3\n    ${options}`);
    await expectSettled(context, root, await root.keep());
    context
      .expect([root.cluster.volumeOf(101, "scsi1").size, root.cluster.volumeOf(201, "mp0").size])
      .toEqual([40 * 2 ** 30, 40 * 2 ** 30]);
  });

  test("where a first start cannot be held it says so, and ends the same", async (context) => {
    const root = await rootWithData(context, provider, [VM, CONTAINER]);
    root.changeTemplate();
    // bpg uses no proxy for loopback. Telmate does, so its guests get neither a VMID nor a name that the plan knows.
    if (provider !== BPG) root.edit("main.tf", /^ {2}vmid .*\n/gm, "");
    if (provider !== BPG) root.edit("main.tf", /= "(db|files)"/g, '= terraform_data.names.output["$1"]');
    if (provider !== BPG)
      root.write({ "names.tf": 'resource "terraform_data" "names" {\n  input = { db = "db", files = "files" }\n}\n' });
    const result = await root.tfpx(["apply", "--keep-data", "--yes", "-no-color", "-parallelism=1"]);
    context.expect(result.stderr).toMatch(/may boot once on blank data disks.*held by/s);
    await expectSettled(context, root, result);
  });

  test("a floating guest is built at home, and its volume follows", async (context) => {
    const node = provider === BPG ? "node_name" : "target_node";
    const root = await rootWithData(context, provider, [
      { ...VM, extra: `lifecycle {\n    ignore_changes = [${node}]\n  }` },
    ]);
    root.cluster.move(101, "birch");
    await root.apply("-refresh-only");
    root.changeTemplate();
    await expectSettled(context, root, await root.keep());
    context.expect(root.cluster.guest(101).node).toBe("alder");
  });

  test("the clone fails: the volume waits, a plain apply is refused, and another checkout finishes", async (context) => {
    const { expect } = context;
    const root = await rootWithData(context, provider, [VM]);
    const { cluster } = root;
    root.changeTemplate();
    const mend = cluster.inject({ method: "POST", path: /\/clone$/, status: 400, reason: "no space left" });
    const failed = await root.keep();
    const where = /its scsi1 is ceph:vm-900000101-disk-0 on the holder. The holder is VM 900000101 on alder/;
    expect([failed.status, failed.stderr]).toEqual([1, expect.stringMatching(where)]);
    expectNoLoss(cluster, root.written);
    mend();
    rmSync(`${root.directory}/.tfpx`, { recursive: true });
    for (const command of ["status", "doctor"]) expect((await root.tfpx([command])).stdout).toMatch(where);
    const plain = await root.tfpxGated(["apply", "--yes"]);
    expect([plain.status, plain.stderr, holdersIn(cluster).length, cluster.guest(101)]).toEqual([
      2,
      expect.stringMatching(where),
      1,
      undefined,
    ]);
    await expectSettled(context, root, await root.keep());
  });
});

test("bpg: a raised size alone is no reason to replace a container", async (context) => {
  const root = await rootWithData(context, BPG, [CONTAINER]);
  root.edit("main.tf", '"32G"', '"40G"');
  const { status, stderr } = await root.keep();
  const { expect } = context;
  expect([status, stderr]).toEqual([2, expect.stringContaining("tfpx disk push")]);
  await expectSettled(context, root, await root.keep(`-replace=${root.addresses[0]}`));
});

test("Telmate: a guest under HA comes back under HA, and running", async (context) => {
  const root = await rootWithData(context, TELMATE, [{ ...VM, extra: 'hastate = "started"' }]);
  root.changeTemplate();
  const result = await root.keep();
  context.expect(result.stderr).toContain("because HA starts it by itself");
  await expectSettled(context, root, result);
});
