import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { estate } from "../../support/estate.ts";
import { block, firewall, JOB, job, OPTIONS, placedWith, siteWith, VM } from "./attached-site.ts";

const CLEAN = { status: 0, problems: [], warnings: [] };
const editsOf = ({ fixes }) => Object.fromEntries(fixes.map(({ address, edit }) => [address, edit]));
const die = (site) => site.cluster.failOver("alder", { to: "birch" });

describe("O2: a guest's firewall", () => {
  test("follows in the state that the real provider wrote, and undo restores that", async () => {
    const recorded = (name) =>
      readFileSync(new URL(`../../recordings/outage/bpg-0.111.1/${name}`, import.meta.url), "utf8");
    const state = JSON.parse(recorded("state.json"));
    const [vm, ct] = ["vm", "container"].map(
      (kind) =>
        state.resources.find(({ type }) => type === `proxmox_virtual_environment_${kind}`).instances[0].attributes,
    );
    const guests = [
      { vmid: 101, name: "vm", config: { net0: `virtio=${vm.network_device[0].mac_address}` } },
      {
        vmid: 201,
        name: "ct",
        type: "lxc",
        config: { net0: `name=eth0,hwaddr=${ct.network_interface[0].mac_address}` },
      },
    ];
    const site = await estate({ files: { "main.tf": recorded("main.tf") }, guests: {}, cluster: { guests } });
    writeFileSync(site.statePath, recorded("state.json"));
    const nodes = () =>
      JSON.parse(site.stateText()).resources.flatMap(({ instances: [{ attributes }] }) => attributes.node_name ?? []);
    site.cluster.addReplication({ vmid: 101, target: "birch" });
    die(site);
    expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0, problems: [] });
    expect([nodes(), site.files()["main.tf"].match(/target += .*/)[0]]).toEqual([
      Array(6).fill("birch"),
      'target = "alder"',
    ]);
    expect(await site.json(["status"])).toMatchObject({ status: 0 });
    expect(await site.json(["undo"])).toMatchObject({ status: 0 });
    expect([nodes(), site.files()["main.tf"]]).toEqual([Array(6).fill("alder"), recorded("main.tf")]);
  });

  test.each([
    [`${VM}.node_name`, null],
    ["local.node", "value"],
    ['"alder"', "value"],
    ['"alder"\n  lifecycle {\n    ignore_changes = [node_name]\n  }', null],
  ])("follows where its node is %s", async (node, edit) => {
    const site = await siteWith([firewall(node)]);
    die(site);
    const result = await site.json(["sync-nodes"]);
    expect([result, editsOf(result)]).toMatchObject([{ status: 0 }, { [VM]: "value", [OPTIONS]: edit }]);
    expect([site.attributesOf(OPTIONS).node_name, Object.keys(site.files())]).toEqual(["birch", ["main.tf"]]);
    expect(await site.json(["status"])).toMatchObject(CLEAN);
  });

  test("follows after --config-only, and passes the check of that commit", async () => {
    const site = await siteWith([firewall(`${VM}.node_name`), job('"birch"')]);
    die(site);
    const before = site.stateText();
    expect(await site.json(["sync-nodes", "--config-only"])).toMatchObject({ status: 0 });
    expect([site.stateText(), (await site.json(["check", "--require-cluster"])).status]).toEqual([before, 0]);
    expect(editsOf(await site.json(["sync-nodes"]))).toEqual({ [VM]: null, [OPTIONS]: null, [JOB]: null });
  });

  test("stays as it is while its guest is declined", async () => {
    const reader = { text: block("terraform_data.note", `input = ${VM}.node_name`) };
    const site = await siteWith([firewall(`${VM}.node_name`), reader]);
    die(site);
    const before = site.stateText();
    const { problems } = await site.json(["sync-nodes"]);
    expect(problems).toMatchObject([{ code: "side-effects", message: expect.not.stringContaining(OPTIONS) }]);
    expect(site.stateText()).toBe(before);
  });

  test("follows although it was removed, since the plan reads it before it destroys it", async () => {
    const site = await siteWith([{ ...firewall(""), text: "" }]);
    die(site);
    expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0 });
    expect(site.attributesOf(OPTIONS).node_name).toBe("birch");
  });

  test("follows a guest that this state lacks, but only off a node that is down", async () => {
    const { text, ...resource } = firewall('"alder"');
    const cluster = { guests: [{ vmid: 100 }] };
    const site = await estate({ files: { "main.tf": text }, guests: {}, resources: [resource], cluster });
    site.cluster.move(100, "birch");
    expect(await site.json(["sync-nodes"])).toMatchObject({ ...CLEAN, outcome: "nothing" });
    site.cluster.setOffline("alder");
    expect(editsOf(await site.json(["sync-nodes"]))).toEqual({ [OPTIONS]: "value" });
  });

  test("of the whole cluster is left alone", async () => {
    const rules = "proxmox_virtual_environment_firewall_rules.all";
    const site = await siteWith([
      { text: block(rules, ""), address: rules, attributes: { node_name: null, vm_id: null } },
    ]);
    die(site);
    expect(editsOf(await site.json(["sync-nodes"]))).toEqual({ [VM]: "value" });
  });

  test("of a placed guest needs only state", async () => {
    const site = await placedWith(firewall("local.nodes.vm"));
    die(site);
    expect(await site.json(["sync-nodes"])).toMatchObject({ status: 0, files: [] });
    expect(site.attributesOf(OPTIONS).node_name).toBe("birch");
  });
});

describe("O2: a replication job", () => {
  test.each([
    ['"birch"', "value"],
    [`${VM}.node_name == "alder" ? "birch" : "alder"`, null],
  ])("is turned round where its target is %s", async (target, edit) => {
    const site = await siteWith([job(target)]);
    die(site);
    const result = await site.json(["sync-nodes"]);
    expect([result, editsOf(result)]).toMatchObject([CLEAN, { [JOB]: edit }]);
    expect(site.attributesOf(JOB).target).toBe("alder");
    expect(await site.json(["status"])).toMatchObject(CLEAN);
  });

  test("stays if its guest goes to a third node, and so does the owner's new target", async () => {
    const third = await siteWith([job('"birch"')]);
    third.cluster.move(100, "cedar");
    expect(editsOf(await third.json(["sync-nodes"]))).toEqual({ [VM]: "value" });
    const edited = await siteWith([job('"cedar"')]);
    die(edited);
    expect(editsOf(await edited.json(["sync-nodes"]))).toEqual({ [VM]: "value" });
  });

  test("keeps the owner's exchange of the two nodes, unless the cluster is preferred", async () => {
    const site = await siteWith([job('"alder"'), firewall(`${VM}.node_name`)], { node: '"birch"' });
    expect(await site.json(["sync-nodes"])).toMatchObject({
      outcome: "nothing",
      problems: [{ code: "deliberate-move" }],
    });
    expect(editsOf(await site.json(["sync-nodes", "--prefer", "cluster"]))).toEqual({ [VM]: "value", [JOB]: "value" });
  });

  test("with a target that only a plan knows is named once it has turned, and not before", async () => {
    const site = await siteWith([job("data.external.site.result.replica"), { text: block("data.external.site", "") }]);
    expect(await site.json(["status"])).toMatchObject(CLEAN);
    die(site);
    expect(await site.json(["sync-nodes"])).toMatchObject({ warnings: [{ code: "node-unknown", address: JOB }] });
  });

  test("is not edited before PVE has turned it round", async () => {
    const site = await siteWith([job('"birch"')]);
    site.cluster.guest(100).node = "birch";
    const result = await site.json(["sync-nodes"]);
    expect([result.problems, editsOf(result)]).toEqual([
      [expect.objectContaining({ code: "left-behind", address: JOB })],
      { [VM]: "value" },
    ]);
  });
});

describe("O2: with --float", () => {
  test.each([
    [`${VM}.node_name`, [VM, JOB]],
    ["local.node", [VM, OPTIONS, JOB]],
  ])("no later move changes a file, where the firewall's node is %s", async (node, edited) => {
    const site = await siteWith([firewall(node), job('"birch"')]);
    expect(await site.json(["sync-nodes", "--float", "--out", "../float.json"])).toMatchObject(CLEAN);
    expect(await site.json(["apply-patch", "../float.json"])).toMatchObject({ status: 0 });
    expect(site.main().match(/ignore_changes/g)).toHaveLength(edited.length);
    die(site);
    expect(await site.json(["status"])).toMatchObject({ status: 2 });
    expect(await site.json(["sync-nodes"])).toMatchObject({ ...CLEAN, files: [] });
    expect(site.attributesOf(OPTIONS).node_name).toBe("birch");
    expect(await site.json(["status"])).toMatchObject(CLEAN);
  });

  test("a guest that is already away takes it along, and no node is rewritten", async () => {
    const site = await siteWith([firewall("local.node"), job('"birch"')]);
    die(site);
    expect(editsOf(await site.json(["sync-nodes", "--float"]))).toEqual({
      [VM]: "float",
      [OPTIONS]: "float",
      [JOB]: "float",
    });
    expect([site.main().match(/alder|birch/g), site.attributesOf(OPTIONS).node_name]).toEqual([
      ["alder", "birch"],
      "birch",
    ]);
  });
});

test("O2: push-nodes takes the firewall along, and no resource of a dead node holds it up", async () => {
  const dns = "proxmox_virtual_environment_dns.birch";
  const parts = [
    firewall(`${VM}.node_name`),
    { text: block(dns, ""), address: dns, attributes: { node_name: "birch" } },
  ];
  const site = await siteWith(parts, { node: '"cedar"' });
  site.cluster.setOffline("birch");
  expect(await site.json(["push-nodes", "--yes"])).toMatchObject({ status: 0 });
  expect(site.attributesOf(OPTIONS).node_name).toBe("cedar");
  expect(await site.json(["sync-nodes"])).toMatchObject({
    status: 2,
    problems: [{ code: "needs-node", address: dns }],
  });
});

test.each(["nas", "local"])("O2: a Telmate cloud-init disk on %s", async (storage) => {
  const disk = "proxmox_cloud_init_disk.vm";
  const site = await estate({
    files: { "main.tf": block("proxmox_vm_qemu.vm", 'target_node = "alder"') + block(disk, 'pve_node = "alder"') },
    guests: { "proxmox_vm_qemu.vm": "alder" },
    resources: [{ address: disk, attributes: { pve_node: "alder", storage } }],
  });
  die(site);
  expect(await site.json(["sync-nodes"])).toMatchObject(
    storage === "nas"
      ? { status: 0, fixes: [{}, { address: disk, to: "birch" }] }
      : { problems: [{ code: "file-node-down" }] },
  );
});

test("O9: only what reads the moved guest's own answer is named, for as long as the plan would change it", async () => {
  const reading = (name, body) => ({ text: block(`terraform_data.${name}`, body) });
  const site = await placedWith(
    reading("answer", "triggers_replace = [local.nodes.vm]"),
    reading("attribute", `input = "on \${${VM}.node_name}"`),
    reading("all", "input = jsonencode(local.nodes)"),
    reading("other", "triggers_replace = [local.nodes.other]"),
    reading("provisioner", 'provisioner "local-exec" {\n    command = local.nodes.vm\n  }'),
  );
  expect(await site.json(["status"])).toMatchObject(CLEAN);
  site.cluster.move(100, "birch");
  const warnings = ["answer", "attribute", "all"].map((name) => ({
    code: "reads-placed-node",
    address: `terraform_data.${name}`,
  }));
  for (const command of ["sync-nodes", "status"]) expect(await site.json([command])).toMatchObject({ warnings });
});
