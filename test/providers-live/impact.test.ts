import { test } from "vitest";
import { gatedEnvironment } from "./support/batches.ts";
import { BPG, liveRoot, TELMATE, vmAddress, vmResource } from "./support/index.ts";

async function applied(context, provider, main) {
  const root = await liveRoot(context, provider, { files: { "main.tf": main } });
  await root.apply();
  const run = (argv, options) =>
    root.tfpx([...argv, "-no-color"], { env: gatedEnvironment(provider, root.cluster), ...options });
  return { ...root, run };
}

test("a change made by hand: plan shows it, --no-restart refuses it, sync keeps it, and destroy names the volume", async (context) => {
  const { expect } = context;
  const main = `${vmResource(BPG, { extra: "memory {\n    dedicated = 2048\n  }" })}
resource "terraform_data" "bootstrap" {
  lifecycle {
    replace_triggered_by = [${vmAddress(BPG)}.description]
  }
}
`;
  const { cluster, run, edit, tfpx } = await applied(context, BPG, main);
  await cluster.gui.set(101, { memory: 4096 });
  await cluster.gui.restart(101);
  cluster.clearRecord();
  const planned = await run(["plan"]);
  expect([planned.status, planned.stdout], planned.stderr).toEqual([
    0,
    expect.stringMatching(/1 to change.*restarts.*memory \(4096 to 2048\).*`tfpx sync`/s),
  ]);
  const refused = await run(["apply", "--yes", "--no-restart"]);
  expect([refused.status, cluster.record.stops]).toEqual([2, []]);

  expect(await tfpx(["sync"])).toMatchObject({ status: 0 });
  edit("main.tf", "  vm_id     = 101\n", '  vm_id     = 101\n  description = "notes"\n');
  const passed = await run(["apply", "--yes", "--no-restart"]);
  expect([passed.status, passed.stderr, cluster.record.stops]).toEqual([
    0,
    expect.stringContaining("its change replaces terraform_data.bootstrap"),
    [],
  ]);

  const destroyed = await run(["destroy"], { stdin: "yes\n" });
  expect([destroyed.status, destroyed.stderr]).toEqual([
    0,
    expect.stringContaining("frees ceph:vm-101-disk-0 (scsi0, 8G)"),
  ]);
  expect(cluster.record.freed).toEqual(["ceph:vm-101-disk-0"]);
});

test("a yes does not cover a restart that arises while the question stands", async (context) => {
  const { cluster, run, edit } = await applied(context, TELMATE, vmResource(TELMATE, { extra: 'tags = "a"' }));
  edit("main.tf", '"a"', '"b"');
  async function* answer() {
    await cluster.gui.set(101, { localtime: 1 });
    cluster.clearRecord();
    yield Buffer.from("yes\n");
  }
  const { status, stderr } = await run(["apply"], { stdin: answer() });
  context.expect(stderr).toMatch(/no running guest goes down.*restarts, for localtime.*more than you approved/s);
  context.expect([status, cluster.requests.filter(({ method }) => method !== "GET")]).toEqual([2, []]);
});
