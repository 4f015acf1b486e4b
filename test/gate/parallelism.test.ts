import { expect, test } from "vitest";
import { widerParallelism } from "../../src/gate/scheduling/parallelism.ts";
import { Project } from "../../src/project/project.ts";
import { BPG, connectionEnvironment, requirementsOf } from "../providers-live/support/providers.ts";
import { temporaryTree } from "../support/tree.ts";
import { clusterWith, range } from "./support.ts";

const NODES = ["alder", "birch", "cedar"];

async function parallelismFor({ count = 12, storage = "local-lvm", edit = () => {}, throttles = [], fault }) {
  const guests = NODES.map((node, index) => ({
    vmid: 9000 + index,
    node,
    template: true,
    config: { scsi0: `${storage}:8` },
  }));
  const cluster = await clusterWith({ guests });
  if (fault) cluster.inject(fault);
  const directory = temporaryTree({ "main.tf": requirementsOf(BPG) });
  const env = connectionEnvironment(BPG, cluster);
  const project = new Project({ connection: {}, env, cwd: directory, directory, variables: [] });
  const changes = range(count).map((index) => {
    const after = { node_name: NODES[index % 3], clone: [{ vm_id: 9000 + (index % 3) }] };
    const change = {
      address: `vm[${index}]`,
      mode: "managed",
      type: "proxmox_virtual_environment_vm",
      actions: ["create"],
      after,
    };
    edit(change, index);
    return change;
  });
  return widerParallelism(project, { throttles }, { changes, drift: [], data: new Map() });
}

test("clones that are spread over local storages all begin at once", async () => {
  expect([await parallelismFor({}), await parallelismFor({ count: 30 })]).toEqual([12, 30]);
});

test.each([
  ["there are ten", { count: 10 }],
  ["a storage has eleven", { count: 31 }],
  ["their templates share a storage", { storage: "ceph" }],
  ["they come from one node", { edit: ({ after }) => Object.assign(after.clone[0], { vm_id: 9000 }) }],
  ["they go to one node", { edit: ({ after }) => Object.assign(after, { node_name: "alder" }) }],
  [
    "their disks go to one storage",
    { edit: ({ after }) => Object.assign(after, { disk: [{ interface: "scsi0", datastore_id: "ceph" }] }) },
  ],
  ["one is replaced", { edit: (change, index) => index || change.actions.unshift("delete") }],
  ["a node is not known yet", { edit: ({ after }, index) => index || delete after.node_name }],
  ["the provider has a lower limit", { throttles: [{ limit: 4 }] }],
  ["a template cannot be read", { fault: { path: /config$/, status: 403, reason: "Permission check failed" } }],
])("the usual parallelism stays if %s", async (_name, shape) => {
  expect(await parallelismFor(shape)).toBeUndefined();
});
