import { expect, test } from "vitest";
import { lxcDisk } from "../checks/plan/scenarios/parts.ts";
import {
  BPG,
  containerAddress,
  containerResource,
  liveRoot,
  requirementsOf,
  TELMATE,
  TELMATE_2,
  vmAddress,
  vmResource,
} from "./support/index.ts";

const PASSWORD = "correct-horse-battery";

const writesTo = (cluster) => cluster.requests.filter(({ method }) => method !== "GET");

/** Runs `relink`, and gives its report. The plan after it must be empty, and the cluster must have had no write. */
async function relinked(root, ...flags) {
  root.cluster.clearRecord();
  const { status, stdout, output } = await root.tfpx(["relink", "--json", ...flags]);
  expect(status, output).toBe(0);
  expect(output).not.toContain(PASSWORD);
  const { actions, text } = await root.plan();
  expect(actions, text).toEqual({});
  expect(writesTo(root.cluster)).toEqual([]);
  return JSON.parse(stdout);
}

async function refusalOf(root) {
  const { status, output } = await root.tfpx(["apply", "-auto-approve", "-no-color"]);
  expect(status, output).toBe(2);
  return output;
}

function withPassword(provider, container) {
  return provider.name === "bpg"
    ? container.replace("  initialization {\n", `$&    user_account {\n      password = "${PASSWORD}"\n    }\n`)
    : container.replace("{\n", `{\n  password = "${PASSWORD}"\n`);
}

const repeated = (text, repetition) => text.replace("{\n", `{\n  ${repetition}\n`);

for (const provider of [BPG, TELMATE]) {
  const [vm, ct] = [(label) => vmAddress(provider, label), (label) => containerAddress(provider, label)];

  test.concurrent(`${provider.label}: after a refactor`, async (context) => {
    const ha = (repetition, guest) =>
      provider === BPG
        ? `resource "proxmox_virtual_environment_haresource" "web" {\n  ${repetition}\n  resource_id = "vm:\${${guest}.vm_id}"\n  state = "started"\n}\n`
        : `resource "terraform_data" "web" {\n  ${repetition}\n  input = ${guest}.id\n}\n`;
    const web = (repetition, name, vmid, key) =>
      repeated(vmResource(provider, { label: "web", name, vmid }), repetition) + ha(repetition, `${vm("web")}[${key}]`);
    const listed = (...guests) =>
      `locals {\n  cts = ${JSON.stringify(guests.map((vmid) => ({ vmid, name: `ct-${vmid}` })))}\n}\n` +
      repeated(
        withPassword(
          provider,
          containerResource(provider, {
            label: "list",
            name: "local.cts[count.index].name",
            vmid: "local.cts[count.index].vmid",
          }),
        ),
        "count = length(local.cts)",
      );
    const db = containerResource(provider, { label: "db", vmid: 203 });
    const root = await liveRoot(context, provider, {
      files: {
        "db/main.tf": requirementsOf(provider) + db,
        "main.tf": web("count = 2", '"web-${count.index}"', "101 + count.index", "count.index") + listed(201, 202) + db,
      },
    });
    await root.apply();
    root.write({
      "main.tf":
        web("for_each = { a = 1, b = 0 }", '"web-${each.value}"', "101 + each.value", "each.key") +
        listed(202, 201) +
        'module "db" {\n  source = "./db"\n}\n',
    });
    await root.run("init", "-no-color");
    expect(await refusalOf(root)).toContain("`tfpx relink`");

    const before = await root.state();
    const { links } = await relinked(root, "--verify");
    const companion = provider === BPG ? "proxmox_virtual_environment_haresource.web" : "terraform_data.web";
    expect(Object.fromEntries(links.map(({ was, address, method }) => [was, [address, method]]))).toEqual({
      [`${vm("web")}[0]`]: [`${vm("web")}["b"]`, "moved-block"],
      [`${vm("web")}[1]`]: [`${vm("web")}["a"]`, "moved-block"],
      [`${companion}[0]`]: [`${companion}["b"]`, "moved-block"],
      [`${companion}[1]`]: [`${companion}["a"]`, "moved-block"],
      [`${ct("list")}[0]`]: [`${ct("list")}[1]`, "state"],
      [`${ct("list")}[1]`]: [`${ct("list")}[0]`, "state"],
      [ct("db")]: [`module.db.${ct("db")}`, "moved-block"],
    });
    expect(root.read(".tfpx/000001.json")).not.toContain(PASSWORD);

    expect((await root.tfpx(["undo"])).status).toBe(0);
    expect((await root.state()).resources).toEqual(before.resources);
    expect((await root.tfpx(["relink"])).status).toBe(0);
    const applied = await root.tfpx(["apply", "-auto-approve", "-no-color"]);
    expect(applied.status, applied.output).toBe(0);
    expect(writesTo(root.cluster)).toEqual([]);
  });

  test.concurrent(`${provider.label}: after a restore, and after the binary's own import`, async (context) => {
    const main =
      repeated(vmResource(provider, { name: '"vm-${count.index}"', vmid: "101 + count.index" }), "count = 2") +
      withPassword(provider, containerResource(provider));
    const root = await liveRoot(context, provider, { files: { "main.tf": main } });
    const { cluster } = root;
    await root.apply();
    cluster.restoreGuest(102, 150, { node: "birch" }).status = "running";
    cluster.restoreGuest(201, 250, { node: "cedar" }).status = "running";
    expect(await refusalOf(root)).toContain(`\`tfpx relink ${ct()}\``);

    // Two guests with the marks of each.
    const twins = [150, 250].map((vmid) => {
      const { type, config } = cluster.guest(vmid);
      const marks = { net0: config.net0, ...(config.smbios1 && { smbios1: config.smbios1 }) };
      return cluster.addGuest({ vmid: vmid + 1, type, name: config.name ?? config.hostname, config: marks });
    });
    const snapshot = () => [root.read("main.tf"), root.read("terraform.tfstate")];
    const untouched = snapshot();
    const declined = await root.tfpx(["relink", "--json"]);
    expect([declined.status, JSON.parse(declined.stdout)]).toMatchObject([
      2,
      { outcome: "nothing", problems: [{ code: "ambiguous" }, { code: "ambiguous" }] },
    ]);
    expect(snapshot()).toEqual(untouched);
    for (const { vmid } of twins) cluster.removeGuest(vmid);

    const restored = await relinked(root, "--verify");
    expect(restored.links.map(({ cause, was, vmid }) => [cause, was, vmid]).sort()).toEqual([
      ["restore", 102, 150],
      ["restore", 201, 250],
    ]);

    await root.run("state", "rm", `${vm()}[0]`, ct());
    const id = (node, type, vmid) => [node, ...(provider === BPG ? [] : [type]), vmid].join("/");
    await root.run("import", `${vm()}[0]`, id("alder", "qemu", 101));
    await root.run("import", ct(), id("cedar", "lxc", 250));
    expect(await refusalOf(root)).toContain(`\`tfpx relink ${ct()}\``);
    const imported = await relinked(root);
    expect(imported.links.map(({ cause, vmid }) => [cause, vmid]).sort()).toEqual([
      ["import", 101],
      ["import", 250],
    ]);
    expect(JSON.parse((await root.tfpx(["relink", "--json"])).stdout)).toMatchObject({ outcome: "nothing", links: [] });

    // Nothing is ignored, so a later change on the cluster still shows.
    expect(root.read("main.tf")).not.toContain("ignore_changes");
    await cluster.gui.set(101, { name: "renamed" });
    expect((await root.plan()).actions).toEqual({ [`${vm()}[0]`]: "update" });
  });
}

test.concurrent("a restored container keeps a disk that is a resource of its own", async (context) => {
  const root = await liveRoot(context, TELMATE, { files: { "main.tf": containerResource(TELMATE) + lxcDisk } });
  await root.apply();
  const { actions: standing } = await root.plan();
  root.cluster.restoreGuest(201, 250, { node: "birch" }).status = "running";
  const { status, output } = await root.tfpx(["relink"]);
  expect(status, output).toBe(0);
  const { actions, text } = await root.plan();
  expect(actions, text).toEqual(standing);
});

test.concurrent("after an upgrade from Telmate 2.9.14, whose state 3.0 cannot read", async (context) => {
  const main = (provider) => vmResource(provider) + withPassword(provider, containerResource(provider));
  const root = await liveRoot(context, TELMATE_2, { files: { "main.tf": main(TELMATE_2) } });
  await root.apply();
  const upgraded = main(TELMATE)
    .replace(/(size +=) "8G"\n {8}\}/, '$1 "8G"\n          replicate = true\n        }')
    .replace("  memory ", '  description = ""\n  memory ');
  root.write({ "versions.tf": requirementsOf(TELMATE), "main.tf": upgraded });
  await root.run("init", "-upgrade", "-no-color");
  expect((await root.attempt("plan", "-no-color")).all).toContain("missing expected [");
  for (const argv of [["status"], ["check", "--require-cluster"], ["doctor"]]) {
    const { status, output } = await root.tfpx(argv);
    expect([status > 0, output]).toEqual([true, expect.stringContaining("`tfpx relink`")]);
  }
  const { links } = await relinked(root);
  expect(links).toMatchObject([{ address: vmAddress(TELMATE), cause: "upgrade", vmid: 101 }]);
});
