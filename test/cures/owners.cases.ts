import { expect } from "vitest";
import { estate } from "../support/estate.ts";
import { tfpx } from "../support/run.ts";
import { BPG_VM, describeGuests, stateOf } from "../support/states.ts";

const A = `${BPG_VM}.a`;
const MARKED = { network_device: [{ mac_address: "02:00:00:00:00:01" }] };
const CARD = { net0: "virtio=02:00:00:00:00:01,bridge=vmbr0" };

const vm = (label, { vmid = 100, name = "guest-0", extra = "" } = {}) =>
  `resource "${BPG_VM}" "${label}" {\n  node_name = "alder"\n  vm_id     = ${vmid}\n  name      = "${name}"\n${extra}}\n`;

async function scene(files, guests, unmanaged = [], rest = {}) {
  const site = await estate({ files, guests, cluster: { guests: unmanaged }, env: { TFPX_BINARY: "tofu" }, ...rest });
  return { site, argv: ["status"] };
}

const isSettled = (diagnostics) => expect(diagnostics.filter(({ code }) => code)).toEqual([]);

/** VM 100 is in state with a MAC address, and `change` then does something to it on the cluster. */
async function lost(change) {
  const found = await scene({ "main.tf": vm("a") }, { [A]: { node: "alder", attributes: MARKED } });
  found.site.cluster.removeGuest(100);
  change(found.site.cluster);
  return { ...found, afterwards: isSettled };
}

export const cases = [
  {
    code: "not-in-state",
    provoke: () => scene({ "main.tf": vm("a") }, {}, [{ vmid: 100, name: "guest-0" }]),
  },
  {
    code: "vmid-taken",
    name: "by a stranger",
    provoke: () => scene({ "main.tf": vm("a") }, {}, [{ vmid: 100, name: "payroll-db" }]),
  },
  {
    code: "vmid-taken",
    name: "by the block that was copied",
    provoke: () => scene({ "main.tf": vm("a") + vm("b") }, { [A]: "alder" }),
  },
  {
    code: "owned-elsewhere",
    provoke() {
      const theirs = stateOf(describeGuests({ [A]: "alder" })).replace("00000000", "11111111");
      const files = { "own/main.tf": vm("a"), "other/main.tf": vm("a"), "other/terraform.tfstate": theirs };
      return scene(files, {}, [{ vmid: 100, name: "guest-0" }], { directory: "own" });
    },
  },
  {
    code: "owned-elsewhere",
    name: "in a workspace that was selected by mistake",
    async provoke() {
      const files = {
        "main.tf": vm("a"),
        "terraform.tfstate": stateOf(describeGuests({ [A]: "alder" })),
        "terraform.tfstate.d/lab/terraform.tfstate": stateOf([]).replace("00000000", "11111111"),
        ".terraform/environment": "lab",
      };
      const { site, argv } = await scene(files, { [A]: "alder" });
      // Without --state, which would hide the workspaces.
      const run = (words, options) => tfpx(words, { ...options, cwd: site.cwd });
      return { site: { ...site, run }, argv, afterwards: isSettled };
    },
  },
  {
    code: "address-changed",
    provoke: async () => ({ ...(await scene({ "main.tf": vm("b") }, { [A]: "alder" })), afterwards: isSettled }),
  },
  {
    code: "address-changed",
    name: "beside a removed block",
    provoke: () => scene({ "main.tf": `${vm("b")}removed {\n  from = ${A}\n}\n` }, { [A]: "alder" }),
  },
  {
    code: "address-changed",
    name: "after a moved block that is not applied yet",
    provoke: () =>
      scene({ "main.tf": `${vm("c")}moved {\n  from = ${A}\n  to   = ${A.replace(/a$/, "b")}\n}\n` }, { [A]: "alder" }),
  },
  {
    code: "ambiguous",
    async provoke() {
      const twins = [100, 101].map((vmid) => ({ vmid, name: "guest-0" }));
      const found = await scene({ "main.tf": vm("a", { vmid: "null" }) }, {}, twins);
      return { ...found, byHand: () => found.site.run(["import", "--vmid", "101", "--to", A]), afterwards: isSettled };
    },
  },
  {
    code: "moved-before-import",
    provoke() {
      const files = { "main.tf": `${vm("a")}import {\n  to = ${A}\n  id = "alder/100"\n}\n` };
      return scene(files, {}, [{ vmid: 100, name: "guest-0", node: "birch" }]);
    },
  },
  {
    code: "state-incomplete",
    async provoke() {
      const files = { "main.tf": vm("a", { extra: "  clone {\n    vm_id = 9000\n  }\n" }) };
      return { ...(await scene(files, { [A]: "alder" })), argv: ["import", "--vmid", "100", "--to", A] };
    },
  },
  {
    code: "gone",
    name: "and restored",
    provoke: () => lost((cluster) => cluster.addGuest({ vmid: 150, name: "guest-0", config: CARD })),
  },
  {
    code: "vmid-reused",
    name: "by a stranger",
    provoke: () => lost((cluster) => cluster.addGuest({ vmid: 100, name: "payroll-db" })),
  },
  {
    code: "vmid-reused",
    name: "perhaps only with a new network card",
    provoke: () => lost((cluster) => cluster.addGuest({ vmid: 100, name: "guest-0", node: "birch" })),
  },
];
