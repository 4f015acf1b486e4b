import { expect, test } from "vitest";
import { BPG, BPG_OLD } from "../providers-live/support/providers.ts";
import { AWKWARD } from "./fleet.ts";
import { site, vmidsOf } from "./support.ts";

const CT = "proxmox_virtual_environment_container.member";

test("guests that bpg cannot decode are declined, and NUMA nodes come with cpu.numa or not at all", async () => {
  const { json, files } = await site({ provider: BPG, guests: AWKWARD });
  const { status, imported, problems } = await json(["import", "--all"]);
  expect([status, vmidsOf(imported)]).toEqual([2, [301, 302, 306]]);
  expect(problems.map(({ code, message }) => `${code} ${message}`)).toEqual([
    expect.stringMatching(/^unreadable .*its memory/),
    expect.stringMatching(/^unreadable .*mbps_rd of scsi0/),
    expect.stringMatching(/^unreadable .*cpulimit and no cores/),
  ]);
  expect(imported).toMatchObject([{ method: "state" }, { omitted: ["numa0"], ignored: ["numa"] }, {}]);
  expect(files()["imported.tf"].match(/numa = true|numa \{/g)).toEqual(["numa = true", "numa {"]);
});

test("a container gets its HA resource and its pool membership", async () => {
  const { json, files } = await site({ provider: BPG, guests: AWKWARD });
  expect((await json(["import", "--vmid", "306"])).imported).toMatchObject([
    { memberships: ["proxmox_haresource.member", "proxmox_pool_membership.member"], omitted: [], ignored: [] },
  ]);
  expect(files()["imported.tf"]).toContain(`import {
  to = proxmox_haresource.member
  id = "ct:306"
}

resource "proxmox_haresource" "member" {
  resource_id = "ct:\${${CT}.vm_id}"
  state       = "started"
  comment     = "the \\"$\${shop}\\""
  max_restart = 3
}

import {
  to = proxmox_pool_membership.member
  id = "shop/vm/306"
}
`);
});

test.for([
  [BPG, "ct:306", ["proxmox_pool_membership.member"]],
  [BPG, "ct:999", ["proxmox_haresource.member_2", "proxmox_pool_membership.member"]],
  [BPG_OLD, "ct:999", ["proxmox_virtual_environment_haresource.member"]],
])(
  "an HA resource that the configuration has keeps its guest and its name: %j %s",
  async ([provider, id, memberships]) => {
    const files = { "ha.tf": `resource "proxmox_haresource" "member" {\n  resource_id = "${id}"\n}\n` };
    const { json } = await site({ provider, files, guests: AWKWARD });
    expect((await json(["import", "--vmid", "306"])).imported).toMatchObject([{ memberships }]);
  },
);

test("an attached guest is shown with its evidence", async () => {
  const main = 'resource "proxmox_virtual_environment_vm" "a" {\n  name      = "web"\n  node_name = "alder"\n}\n';
  const { run } = await site({ provider: BPG, files: { "main.tf": main }, guests: [{ vmid: 100, name: "web" }] });
  expect((await run(["import", "--missing"])).stdout).toMatch(/100 +alder +\S+vm\.a +it has the same name/);
});

test("the apply is asked for when only the HA resource has an import block", async () => {
  const { run } = await site({ provider: BPG_OLD, guests: AWKWARD });
  expect((await run(["import", "--vmid", "306"])).stdout).toContain("carries out the import blocks");
});

test.for([
  [["ip=dhcp", "", "ip6=auto"], ["net1"]],
  [["", "", "ip=dhcp", ""], ["net0 and net1"]],
  [["ip=dhcp", "ip=manual", "ip=dhcp"], []],
  [["ip=dhcp", ""], []],
  [["", ""], []],
])("a container with the addresses %j is warned of for %j", async ([addresses, bare]) => {
  const cards = addresses.map((each, index) => [`net${index}`, `name=eth${index},bridge=vmbr0${each && `,${each}`}`]);
  const { json } = await site({
    provider: BPG,
    guests: [{ vmid: 200, type: "lxc", config: Object.fromEntries(cards) }],
  });
  const warnings = (await json(["import", "--all"])).warnings.filter(({ code }) => code === "first-update");
  expect(warnings.map(({ message }) => /no address on (.*), so/.exec(message)[1])).toEqual(bare);
});
