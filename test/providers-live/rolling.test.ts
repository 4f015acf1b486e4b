import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "vitest";
import { fleet, inTurn, useNewTemplate, VMIDS, worker, workers } from "../gate/rolling/fleet.ts";
import { expectWhole } from "../push/keeping/data.ts";
import { BPG, containerAddress, containerResource, TELMATE, vmAddress, vmResource } from "./support/index.ts";
import { rootWithData } from "./support/keeping.ts";

async function expectFinished({ expect }, root, result) {
  expect(result.status, result.output).toBe(0);
  expect(result.output).not.toContain("Warning:\n  the approved plan");
  expect(root.mostDown()).toBeLessThan(2);
  expect((await root.plan()).actions).toEqual({});
  expect(existsSync(join(root.directory, ".tfpx"))).toBe(false);
}

describe.for([BPG, TELMATE])("$label", (provider) => {
  test("a new template, and then a new CPU type, roll through three guests", async (context) => {
    const { expect } = context;
    const root = await fleet(context, provider, workers(provider, provider === BPG ? "cpu {\n    cores = 1\n  }" : ""));
    useNewTemplate(root);
    const replaced = await root.roll();
    await expectFinished(context, root, replaced);
    expect(root.events()).toEqual(inTurn(...VMIDS));
    expect(root.cluster.record.destroyed).toEqual(VMIDS);
    expect([replaced.stdout.match(/^Plan: .*/gm), replaced.stdout.match(/Enter a value/g)]).toEqual([
      ["Plan: 3 to add, 0 to change, 3 to destroy."],
      ["Enter a value"],
    ]);

    root.cluster.clearRecord();
    root.edit("main.tf", "cores = 1", 'cores = 1\n    type = "x86-64-v3"');
    await expectFinished(context, root, await root.roll());
    expect(root.events()).toEqual(inTurn(...VMIDS));
    expect(root.cluster.record.destroyed).toEqual([]);
    for (const vmid of VMIDS)
      expect(root.cluster.guest(vmid)).toMatchObject({
        status: "running",
        config: { cpu: expect.stringContaining("x86-64-v3") },
      });
  });

  test("-replace goes on after a failed check, and replaces no guest twice", async (context) => {
    const { expect } = context;
    const root = await fleet(context, provider);
    const argv = [0, 1, 2].map((index) => `-replace=${worker(provider, index)}`);
    root.setSick(102);
    const first = await root.roll(argv);
    expect([first.status, root.events()]).toEqual([2, inTurn(101, 102)]);
    expect([(await root.roll(argv)).status, root.events()]).toEqual([2, ["check 102"]]);
    root.setSick(102, false);
    await expectFinished(context, root, await root.roll(argv));
    expect(root.events()).toEqual(["check 102", ...inTurn(103)]);
    expect(root.cluster.record.destroyed).toEqual(VMIDS);
  });

  test("a guest whose clone failed is rebuilt before another goes down", async (context) => {
    const { expect } = context;
    const root = await fleet(context, provider);
    useNewTemplate(root);
    const when = ({ params }) => Number(params.newid) === 102;
    const mend = root.cluster.inject({ path: /clone$/, when, status: 403, reason: "Permission check failed" });
    expect((await root.roll()).status).toBe(1);
    expect(root.cluster.record.destroyed).toEqual([101, 102]);
    mend();
    root.events();
    await expectFinished(context, root, await root.roll());
    expect(root.events()).toEqual(inTurn(102, 103));
  });

  test("with --keep-data, no guest goes down before the last has its data, also after a failed clone", async (context) => {
    const { expect } = context;
    const root = await rootWithData(context, provider, [
      { kind: "container", label: "a", vmid: 201 },
      { kind: "vm", label: "b", vmid: null },
      { kind: "vm", label: "c", vmid: null },
    ]);
    const { cluster, written } = root;
    const isWhole = ({ name, slot, identity }) =>
      cluster
        .guests()
        .some(
          ({ vmid, status, config }) =>
            (config.name ?? config.hostname) === name &&
            status === "running" &&
            config[slot] &&
            cluster.volumeOf(vmid, slot).identity === identity,
        );
    let mostDown = 0;
    function watch() {
      mostDown = Math.max(mostDown, written.filter((each) => !isWhole(each)).length);
      return false;
    }
    cluster.inject({ when: watch });
    cluster.inject({
      path: /clone$/,
      when: ({ params }) => params.name === "b" && isBroken,
      status: 403,
      reason: "Permission check failed",
    });
    root.changeTemplate();
    let isBroken = true;
    const failed = await root.keep("--rolling", "1");
    expect(failed.status, failed.output).toBe(1);
    isBroken = false;
    const result = await root.keep("--rolling", "1");
    await expectFinished(context, { ...root, mostDown: () => mostDown }, result);
    expectWhole(cluster, written);
  });

  test("containers follow a shared trigger, which the first step uses up", async (context) => {
    const { expect } = context;
    const extra = "lifecycle {\n    replace_triggered_by = [terraform_data.image]\n  }";
    const main = `resource "terraform_data" "image" { input = "one" }
${containerResource(provider, { name: "each.key", vmid: "each.value", extra: `for_each = { a = 201, "b c" = 202 }\n  ${extra}` }).replace("= each.key", '= "ct-${each.value}"')}`;
    const root = await fleet(context, provider, main);
    root.edit("main.tf", '"one"', '"two"');
    root.setSick(201);
    expect([(await root.roll()).status, root.cluster.record.destroyed]).toEqual([2, [201]]);
    expect((await root.plan()).actions).toEqual({});
    root.setSick(201, false);
    const second = await root.roll();
    expect(second.stderr).toContain(`It has yet to replace ${containerAddress(provider)}["b c"]`);
    await expectFinished(context, root, second);
    expect(root.cluster.record.destroyed).toEqual([201, 202]);
  });
});

test("under Terraform, an HA resource goes with its guest, and a guest after those it depends on", async (context) => {
  const { expect } = context;
  const [control, workerBlock] = [vmAddress(BPG, "z_control"), vmAddress(BPG, "worker")];
  const main = `${workers(BPG, `depends_on = [${control}]`).replace("count = 3", "count = 2")}
${vmResource(BPG, { label: "z_control", name: '"control-${count.index}"', vmid: "111 + count.index", extra: "count = 2" })}
resource "proxmox_virtual_environment_haresource" "worker" {
  count       = 2
  resource_id = "vm:\${${workerBlock}[count.index].vm_id}"
  state       = "started"
  lifecycle {
    replace_triggered_by = [${workerBlock}[count.index].id]
  }
}
`;
  const root = await fleet(context, BPG, main, { binary: "terraform" });
  useNewTemplate(root);
  const result = await root.roll(["--binary", "terraform"]);
  await expectFinished(context, root, result);
  expect(root.events()).toEqual(inTurn(111, 112, 101, 102));
  expect(result.stderr).toMatch(/3\. \S+worker\[0\].*\n +with \S+haresource.worker\[0\]\n/);
});

test("a disk that is added to a later guest during the run stops it", async (context) => {
  const { expect } = context;
  const root = await fleet(context, BPG);
  useNewTemplate(root);
  let added = Promise.resolve();
  root.cluster.inject({
    path: /clone$/,
    times: 1,
    before: () => {
      added = root.cluster.gui.set(102, { scsi5: "ceph:50" });
    },
  });
  const result = await root.roll();
  await added;
  expect([result.status, root.cluster.record.destroyed]).toEqual([2, [101]]);
  expect(result.stderr).toContain("would now do more than was approved");
});
