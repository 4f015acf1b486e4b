import { execa } from "execa";
import { expect } from "vitest";
import { block, container, FAULTY, qemu, requiring, vm } from "../checks/support.ts";
import { BPG, liveRoot } from "../providers-live/support/index.ts";
import { estate } from "../support/estate.ts";
import { tfpx } from "../support/run.ts";
import { BPG_VM } from "../support/states.ts";
import { readTree, temporaryTree, writeTree } from "../support/tree.ts";

const A = `${BPG_VM}.a`;
const NODE = '  node_name = "alder"';
const FILE = "proxmox_virtual_environment_file";

async function moved(node) {
  const site = await estate({ files: { "main.tf": vm("a", `  node_name = "${node}"`) }, guests: { [A]: "alder" } });
  site.move({ [A]: "birch" });
  return { site, argv: ["check", "--require-cluster"] };
}

/** `edits` has, by the cure's index, what the person replaces in main.tf. `becomes` is what the first cure's edit leaves. */
const lint = (code, text, { edits = [], becomes, ...rest } = {}) => ({
  code,
  ...rest,
  provoke() {
    const cwd = temporaryTree({ ".git/HEAD": "", "main.tf": text });
    const main = () => readTree(cwd)["main.tf"];
    return {
      site: { cwd, tfpx: (argv, options) => tfpx(argv, { cwd, ...options }) },
      argv: ["check", "--offline"],
      byHand(_cure, index) {
        if (edits[index]) writeTree(cwd, { "main.tf": text.replace(...edits[index]) });
      },
      afterwards(left, index) {
        expect(left).toEqual([]);
        if (becomes && !edits[index]) expect(main()).toContain(becomes);
      },
    };
  },
});

const ignoring = (list) => container("a", `${NODE}\n  lifecycle {\n    ignore_changes = ${list}\n  }`);
const IOTHREAD = '  disk {\n    interface = "scsi0"\n    iothread = true\n  }';
const HA = block("proxmox_virtual_environment_haresource", "a", 'resource_id = "vm:100"');
const PLACED = 'module "place" {\n  source = "./modules/tfpx-place"\n  guests = { a = { vmid = 100 } }\n}\n';
const sharing = (more) =>
  `locals {\n  node = "alder"\n}\n${block(FILE, "f", "  node_name = local.node")}${vm("a", `  node_name = local.node\n  initialization {\n    user_data_file_id = ${FILE}.f.id\n  }${more}`)}`;

async function newGuest(node, arrange) {
  const site = await estate({ files: { "main.tf": vm("a", `  name = "new"\n  node_name = "${node}"`) }, guests: {} });
  arrange?.(site.cluster);
  const byHand = () => writeTree(site.top, { "main.tf": site.files()["main.tf"].replace(node, "cedar") });
  return { site, argv: ["check", "--require-cluster"], byHand };
}

/** A guest that has moved, and that `arrange` keeps tfpx from being sure of. */
const doubted = (code, arrange) => ({
  code,
  async provoke() {
    const scene = await moved("alder");
    const afterwards = (left) => expect(left.map((each) => each.code)).toEqual(["node-drift"]);
    return { ...scene, afterwards, ...arrange(scene.site.cluster) };
  },
});

export const cases = [
  doubted("no-quorum", (cluster) => {
    cluster.setQuorum(false);
    return { byHand: () => cluster.setQuorum(true) };
  }),
  doubted("in-transit", (cluster) => {
    cluster.setLock(100, "migrate");
    return { byHand: () => cluster.setLock(100, undefined) };
  }),
  doubted("hidden", (cluster) => ({
    env: { TFPX_API_TOKEN: cluster.addToken({ name: "ci", hidden: [100] }) },
    byHand: () => cluster.pveum("pveum acl delete /vms/100 --roles NoAccess --tokens root@pam!ci"),
  })),
  doubted("not-compared", (cluster) => {
    cluster.inject({ path: "/cluster/status", delay: 2000 });
    return { argv: ["check"], byHand: () => ({ argv: ["check", "--timeout", "60"] }) };
  }),
  {
    code: "module-not-installed",
    provider: BPG,
    async provoke(context) {
      const site = await liveRoot(context, BPG);
      const source = site.env.TMPDIR;
      writeTree(source, { "main.tf": "" });
      await execa("tar", ["-czf", "module.tar.gz", "main.tf"], { cwd: source });
      site.write({ "main.tf": `module "m" {\n  source = "file://${source}/module.tar.gz"\n}\n` });
      return { site, argv: ["check", "--offline"] };
    },
  },
  { code: "no-such-node", provoke: () => newGuest("brich") },
  {
    code: "node-down",
    name: "a new guest",
    provoke: () => newGuest("birch", (cluster) => cluster.setOffline("birch")),
  },
  { code: "node-drift", provoke: () => moved("alder") },
  { code: "state-behind", provoke: () => moved("birch") },
  {
    code: "node-drift",
    name: "from another directory, with a variable file",
    async provoke() {
      const main = `variable "node" {}\n${vm("a", "  node_name = var.node")}`;
      const files = { "pve/main.tf": main, "pve/prod.tfvars": 'node = "alder"\n' };
      const site = await estate({ files, guests: { [A]: "alder" } });
      site.move({ [A]: "birch" });
      return { site, argv: ["check", "--require-cluster", "--chdir", "pve", "--var-file", "prod.tfvars"] };
    },
  },
  lint("duplicate-vmid", vm("a", "vm_id = 100") + vm("b", 'vm_id = "100"'), { edits: [['"100"', "101"]] }),
  lint("iothread-controller", vm("a", IOTHREAD), { cures: [0, 1], edits: [undefined, ["true", "false"]] }),
  lint("iothread-controller", vm("a", `  scsi_hardware = "lsi"\n${IOTHREAD}`), { name: "a literal" }),
  lint("ha-fixed-node", `${vm("a", `${NODE}\n  vm_id = 100`)}${HA}`, {
    edits: [undefined, [/^(.*)"alder"/s, `${PLACED}$1module.place.nodes["a"]`]],
  }),
  lint("ignored-node", ignoring("[node_name]"), { becomes: "= []" }),
  lint("ignored-node", ignoring("[tags, node_name]"), { name: "last", becomes: "= [tags]" }),
  lint("ignored-node", ignoring("[node_name, tags]"), { name: "first", becomes: "= [tags]" }),
  lint("ignored-node", ignoring("[\n  node_name,\n  tags,\n]"), { name: "on a line", becomes: "= [\n  tags,\n]" }),
  lint("file-shares-node", sharing(""), { edits: [["= local.node", '= "cedar"']] }),
  lint("file-shares-node", sharing("\n  lifecycle {\n    ignore_changes = [tags]\n  }"), {
    name: "beside another ignored argument",
    cures: [1],
    becomes: "[tags, initialization[0].user_data_file_id]",
  }),
  lint("clone-source-node", FAULTY, { edits: [["{ vm_id = 9000 }", `{\nvm_id = 9000\n${NODE}\n}`]] }),
  lint(
    "disk-order",
    qemu(
      "a",
      '  disk {\n    slot = "scsi0"\n    format = "raw"\n  }\n  disk {\n    slot = "ide2"\n    format = "raw"\n  }',
    ) + requiring("telmate", "3.0.2-rc07"),
  ),
  lint(
    "query-secret",
    'data "external" "a" {\n  program = ["tfpx", "external", "nodes"]\n  query = {\n    api_key = "x"\n  }\n}\n',
  ),
  lint("unreadable-file", "locals {\n  a = = 1\n}\n", { edits: [["= =", "="]] }),
  lint("unchecked-type", block("proxmox_guest", "a", NODE), { edits: [["proxmox_guest", BPG_VM]] }),
  {
    code: "stale-pin",
    async provoke() {
      const main = vm("a", `  for_each  = toset(["x", "y"])\n${NODE}`);
      const site = await estate({
        files: { "main.tf": main },
        guests: { [`${A}["x"]`]: "alder", [`${A}["y"]`]: "alder" },
      });
      site.move({ [`${A}["y"]`]: "birch" });
      await site.run(["sync-nodes"]);
      const rename = (path) => writeTree(site.top, { [path]: site.files()[path].replace(/(?<=["[])y(?=["\]])/, "z") });
      rename("main.tf");
      return { site, argv: ["check", "--offline"], byHand: () => rename("tfpx_pins.tf") };
    },
  },
];
