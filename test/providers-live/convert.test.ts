import { expect, test } from "vitest";
import { CONVERT, rootFiles } from "../importer/convert/roots.ts";
import { readTree } from "../support/tree.ts";
import { BPG, connectionEnvironment, liveRoot, TELMATE, TELMATE_2, TEMPLATES } from "./support/index.ts";

const writes = ({ requests }) =>
  requests.filter(({ method }) => method !== "GET").map((each) => `${each.method} ${each.path}`);

const outputsOf = async (root) =>
  Object.fromEntries(Object.entries((await root.state()).outputs).map(([name, { value }]) => [name, value]));

const WITH_DRIVE = TEMPLATES.map((guest) =>
  guest.type ? guest : { ...guest, config: { ide2: "ceph:vm-9000-cloudinit,media=cdrom" } },
);

const ROOTS = [
  { name: "varied", provider: TELMATE, replaced: 'proxmox_virtual_environment_vm.vm["full"]' },
  { name: "older", provider: TELMATE_2, replaced: "proxmox_virtual_environment_vm.app" },
  { name: "flat", provider: TELMATE, replaced: "proxmox_virtual_environment_vm.web" },
  {
    name: "counted",
    provider: TELMATE_2,
    replaced: "proxmox_virtual_environment_vm.worker[1]",
    edit: ["workers = 2", "workers = 3", { "proxmox_virtual_environment_vm.worker[2]": "create" }],
  },
  {
    name: "module",
    provider: TELMATE,
    binary: "terraform",
    replaced: 'module.vm["cache"].proxmox_virtual_environment_vm.this',
    edit: ["4096", "8192", { 'module.vm["db"].proxmox_virtual_environment_vm.this': "update" }],
  },
];

test.concurrent.for(ROOTS)(
  "the $name root goes to bpg and back, and no guest notices",
  { timeout: 600_000 },
  async (each, context) => {
    const { name, provider, binary = "tofu", replaced, edit } = each;
    const root = await liveRoot(context, provider, {
      binary,
      env: { TFPX_BINARY: binary },
      files: rootFiles(name),
      cluster: { guests: WITH_DRIVE },
    });
    const { cluster, env } = root;
    Object.assign(env, {
      TF_VAR_api_url: env.PM_API_URL,
      TF_VAR_token_id: env.PM_API_TOKEN_ID,
      TF_VAR_token_secret: env.PM_API_TOKEN_SECRET,
    });
    await root.apply();
    await root.apply("-refresh-only");
    const [outputs, standing] = [await outputsOf(root), (await root.plan()).actions];
    const configuration = () =>
      Object.fromEntries(Object.entries(readTree(root.directory)).filter(([path]) => /\.tf(vars)?$/.test(path)));
    cluster.clearRecord();

    async function convert() {
      const result = await root.tfpx(CONVERT);
      expect(result.status, result.output).toBe(0);
      expect(result.output).not.toContain("correct-horse-battery");
      Object.assign(env, connectionEnvironment(BPG, cluster));
      await root.run("init", "-upgrade");
      expect((await root.plan()).actions).toEqual({});
      await root.apply();
      expect(await outputsOf(root)).toEqual(outputs);
      expect((await root.attempt("plan", "-detailed-exitcode")).exitCode).toBe(0);
    }

    await convert();
    const undone = await root.tfpx(["undo"]);
    expect(undone.status, undone.output).toBe(0);
    expect(configuration()).toEqual(rootFiles(name));
    for (const variable of Object.keys(connectionEnvironment(BPG, cluster))) delete env[variable];
    await root.run("init", "-upgrade");
    expect((await root.plan()).actions).toEqual(standing);
    await convert();
    expect(writes(cluster)).toEqual([]);

    await root.apply(`-replace=${replaced}`);
    expect(writes(cluster)).toContain("POST /nodes/alder/qemu/9000/clone");
    if (!edit) return;
    root.edit("terraform.tfvars", edit[0], edit[1]);
    expect((await root.plan()).actions).toEqual(edit[2]);
  },
);
