// What each rule says will happen, shown with the real providers; and that its cure prevents it.
import { describe, expect, test } from "vitest";
import {
  BPG,
  containerAddress,
  containerResource,
  liveRoot,
  TELMATE,
  TELMATE_2,
  vmAddress,
  vmResource,
} from "./support/index.ts";

const ONE_DISK = /disk \{[^}]*\}/;

/** A root module with this main.tf, in which `check` finds just this rule. */
async function flagged(context, provider, rule, text) {
  const root = await liveRoot(context, provider, { files: { "main.tf": text } });
  const rules = async (...args) =>
    JSON.parse((await root.tfpx(["check", "--json", ...args])).stdout).findings.map((each) => each.rule);
  expect(await rules("--offline")).toEqual([rule]);
  const failure = async () => {
    const { exitCode, all } = await root.attempt("apply", "-no-color", "-auto-approve");
    expect(exitCode).toBe(1);
    return all.replace(/\s+/g, " ");
  };
  return { ...root, rules, failure };
}

describe.concurrent("a rule's consequence", () => {
  test("duplicate-vmid", async (context) => {
    const root = await flagged(context, BPG, "duplicate-vmid", vmResource(BPG) + vmResource(BPG, { label: "twin" }));
    expect(await root.failure()).toMatch(/already exists|lock/);
  });

  test("iothread-controller", async (context) => {
    const text = vmResource(TELMATE_2)
      .replace("virtio-scsi-single", "virtio-scsi-pci")
      .replace("disk {", "disk {\niothread = 1");
    expect(await (await flagged(context, TELMATE_2, "iothread-controller", text)).failure()).toContain(
      "already running",
    );
  });

  test("ha-fixed-node, and a saved plan", async (context) => {
    const ha = `resource "proxmox_virtual_environment_haresource" "vm" {\n  resource_id = "vm:\${${vmAddress(BPG)}.vm_id}"\n}\n`;
    const root = await flagged(context, BPG, "ha-fixed-node", vmResource(BPG) + ha);
    await root.apply();
    root.cluster.move(101, "birch");
    expect((await root.plan()).actions[vmAddress(BPG)]).toBe("replace");
    await root.run("plan", "-out=saved");
    expect(await root.rules("--plan", "saved")).toEqual(["replaced-by-node"]);
    expect(await root.rules("--timeout", "60")).toEqual(["ha-fixed-node", "node-drift"]);
    root.edit("main.tf", "  clone {", "  migrate = true\n  clone {");
    expect([(await root.plan()).actions[vmAddress(BPG)], await root.rules("--offline")]).toEqual(["update", []]);
  });

  test("ignored-node", async (context) => {
    const root = await flagged(
      context,
      BPG,
      "ignored-node",
      containerResource(BPG, { extra: "lifecycle { ignore_changes = [node_name] }" }),
    );
    await root.apply();
    root.cluster.move(201, "birch");
    expect((await root.plan()).actions).toEqual({ [containerAddress(BPG)]: "create" });
  });

  test("file-shares-node", async (context) => {
    const file = "proxmox_virtual_environment_download_file";
    const guest = containerResource(BPG, { node: "local.node" }).replace(
      '"local:vztmpl/debian-12.tar.zst"',
      `${file}.f.id`,
    );
    const rest = `locals { node = "alder" }\nresource "${file}" "f" {\nnode_name = local.node\ndatastore_id = "nas"\ncontent_type = "vztmpl"\nurl = "https://example.invalid/debian.tar.zst"\n}\n`;
    const root = await flagged(context, BPG, "file-shares-node", guest + rest);
    await root.apply();
    root.edit("main.tf", 'node = "alder"', 'node = "birch"');
    const causes = async () =>
      (await root.plan()).json.resource_changes.find(({ name }) => name === "ct").change.replace_paths.flat();
    expect(await causes()).toContain("template_file_id");
    root.edit(
      "main.tf",
      "  unprivileged",
      "  lifecycle { ignore_changes = [operating_system[0].template_file_id] }\n  unprivileged",
    );
    expect([await causes(), await root.rules("--offline")]).toEqual([["node_name"], []]);
  });

  test("clone-source-node", async (context) => {
    const text = vmResource(BPG, { node: '"birch"' }).replace('    node_name = "alder"\n', "");
    const root = await flagged(context, BPG, "clone-source-node", text);
    expect(await root.failure()).toMatch(/9000/);
    root.edit("main.tf", '"birch"', '"alder"');
    await root.apply();
    root.edit("main.tf", "clone {", 'clone {\nnode_name = "alder"');
    expect((await root.plan()).actions).toEqual({ [vmAddress(BPG)]: "replace" });
    root.edit("main.tf", "  clone {", "  lifecycle { ignore_changes = [clone] }\n  clone {");
    expect([(await root.plan()).actions, await root.rules("--offline")]).toEqual([{}, []]);
  });

  test("disk-order in Telmate 3", async (context) => {
    const disks = (...slots) =>
      slots.map((slot) => `disk {\nslot = "${slot}"\nstorage = "ceph"\nsize = "8G"\nformat = "raw"\n}\n`).join("");
    const text = (...slots) => vmResource(TELMATE).replace(/ {2}disks \{.*?\n {2}\}\n/s, disks(...slots));
    const root = await flagged(context, TELMATE, "disk-order", text("scsi1", "scsi0"));
    await root.apply();
    expect((await root.plan()).actions).toEqual({ [vmAddress(TELMATE)]: "update" });
    root.write({ "main.tf": text("scsi0", "scsi1") });
    expect([(await root.plan()).actions, await root.rules("--offline")]).toEqual([{}, []]);
  });

  test("disk-order in Telmate 2.9", async (context) => {
    const text = vmResource(TELMATE_2).replace(ONE_DISK, (disk) => `${disk}\n${disk.replace("{", "{\nslot = 3")}`);
    const root = await flagged(context, TELMATE_2, "disk-order", text);
    await root.apply();
    expect(Object.keys(root.cluster.guest(101).config).filter((key) => /^scsi\d/.test(key))).toEqual([
      "scsi0",
      "scsi1",
    ]);
  });
});
