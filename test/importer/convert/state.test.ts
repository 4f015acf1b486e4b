import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { requirementsOf, TELMATE, TEMPLATES, vmResource } from "../../providers-live/support/index.ts";
import { estate } from "../../support/estate.ts";
import { CONVERT } from "./roots.ts";

const A = "proxmox_vm_qemu.a";

const site = (options = {}, guests = { [A]: "alder" }, templates = TEMPLATES) =>
  estate({
    files: { "main.tf": requirementsOf(TELMATE) + vmResource(TELMATE, { label: "a", vmid: 100, ...options }) },
    guests: Object.fromEntries(
      Object.entries(guests).map(([address, node]) => [address, { node, name: address.at(-1) }]),
    ),
    cluster: { guests: templates },
  });

const resourcesOf = (where) => JSON.parse(where.stateText()).resources;

test("each entry is replaced by one of bpg's that has its template, and undo puts the old one back", async () => {
  const where = await site({ extra: 'hastate = "started"' });
  const [files, resources] = [where.files(), resourcesOf(where)];
  const result = await where.json(CONVERT);
  expect(result).toMatchObject({
    status: 0,
    converted: [{ from: A, to: "proxmox_virtual_environment_vm.a", vmid: 100 }],
  });
  expect(
    resourcesOf(where).map(({ type, provider, instances }) => [type, provider, instances[0].attributes]),
  ).toMatchObject([
    [
      "proxmox_virtual_environment_vm",
      'provider["registry.opentofu.org/bpg/proxmox"]',
      { id: "100", clone: [{ vm_id: 9000, node_name: "alder" }] },
    ],
    ["proxmox_haresource", 'provider["registry.opentofu.org/bpg/proxmox"]', { id: "vm:100", state: "started" }],
  ]);
  expect(where.cluster.requests.filter(({ method }) => method !== "GET")).toEqual([]);
  expect((await where.run(["undo"])).status).toBe(0);
  expect([where.files(), resourcesOf(where)]).toEqual([files, resources]);
});

async function withIsoInState() {
  const where = await site();
  const state = JSON.parse(where.stateText());
  const instances = [{ schema_version: 0, attributes: { id: "local:iso/tf-ci-a.iso" } }];
  state.resources.push({ ...state.resources[0], type: "proxmox_cloud_init_disk", instances });
  writeFileSync(where.statePath, JSON.stringify(state));
  writeFileSync(
    join(where.cwd, "iso.tf"),
    'resource "proxmox_cloud_init_disk" "a" {\nname = "a"\npve_node = "alder"\nstorage = "local"\nuser_data = "u"\n}\n',
  );
  return where;
}

test.for([
  ["state holds a cloud-init ISO", withIsoInState, /exists already[\s\S]*cicustom/],
  ["its template is gone", () => site({}, undefined, []), /no template named vm-template/],
  [
    "it has left the configuration",
    () => site({}, { [A]: "alder", "proxmox_vm_qemu.b": "alder" }),
    /not in the configuration/,
  ],
  ["it is on another node", () => site({}, { [A]: "birch" }), /not on the node that its block names/],
])("nothing is written when %s", async ([, make, message]) => {
  const where = await make();
  const before = [where.files(), where.stateText()];
  const { status, output } = await where.run(CONVERT);
  expect(output).toMatch(message);
  expect([status, where.files(), where.stateText()]).toEqual([2, ...before]);
});
