import { describe, expect, test } from "vitest";
import { isWorse } from "../../../src/checks/impact/impact.ts";
import { BPG, TELMATE, TELMATE_RC08, TELMATE_RC09 } from "../../providers-live/support/providers.ts";
import { tfpx } from "../../support/run.ts";
import { temporaryTree } from "../../support/tree.ts";
import { recordedCases, replay } from "./replay.ts";

/** One recorded case, with its change altered first if need be. */
async function one(name, alter = () => {}, { provider = BPG, ...options } = {}) {
  const type = provider === BPG ? "proxmox_virtual_environment_vm" : "proxmox_vm_qemu";
  const recorded = recordedCases(type, provider).find((each) => each.name === name);
  const [entry] = recorded.changes;
  alter(entry.change, recorded);
  return { ...(await replay(provider, [recorded], options)), address: entry.address, vmid: recorded.guest.vmid };
}

const DRIFT = "memory raised by hand";
const HARMLESS = "a tag beside a pending change";

function destroying(change, { changes }) {
  Object.assign(change, { actions: ["delete"], after: null });
  changes[0].action_reason = "delete_because_no_resource_config";
}

test("names the setting behind a restart, and sync for what is reverted", async () => {
  const { check, json, address, vmid } = await one(DRIFT);
  const { status, stdout } = await check();
  expect([status, stdout.split("\n").slice(0, 5)]).toEqual([
    0,
    [
      "Impact: 1 running guest goes down.",
      `  ${address}: VM ${vmid} (g${vmid})`,
      "    restarts with no clean shutdown, for memory (4096 to 1024)",
      "    reverts what was changed on the cluster: memory (4096 to 1024)",
      "  To keep what was changed on the cluster, run `tfpx sync`, and plan again.",
    ],
  ]);
  expect((await json()).impact).toMatchObject([{ address, vmid, running: true, effects: ["restart", "revert"] }]);
});

test.for([
  [BPG, "memory with an agent", "restarts, for memory"],
  [BPG, "memory with restarts forbidden", "which reboot_after_update = false forbids"],
  [BPG, "a migration back", "migrates from birch to alder"],
  [BPG, "a removed disk", /detaches ceph:vm-\d+-disk-1 \(scsi1, 2G\)/],
  [TELMATE, HARMLESS, "restarts, for localtime (a change is already pending on the guest)"],
  [TELMATE, "a tag on a VM without kvm", "restarts, for kvm (the guest lacks it, and every update writes it)"],
  [TELMATE, "memory raised by hand, and pending", "memory (pending, 4096 to 1024)"],
])("explains %$: %j", async ([provider, name, words]) => {
  const { check } = await one(name, undefined, { provider });
  expect((await check()).stdout).toMatch(words);
});

describe("--no-restart", () => {
  test("refuses a restart unless the guest is allowed, whose impact is still shown", async () => {
    const { json, check, address } = await one(DRIFT);
    const { findings } = await json("--no-restart");
    expect(findings).toMatchObject([
      { rule: "restarts-guest", nextStep: expect.stringContaining(`tfpx sync ${address}`) },
    ]);
    expect((await check("--no-restart")).status).toBe(2);
    expect(await check("--no-restart", "--allow", address)).toMatchObject({ status: 0, stdout: /restarts/ });
  });

  test.for([HARMLESS, "memory of a stopped VM", "a migration", "memory with restarts forbidden"])(
    "passes %s",
    async (name) => {
      expect(await (await one(name)).check("--no-restart")).toMatchObject({ status: 0 });
    },
  );

  test("refuses to destroy a guest only while it runs", async () => {
    const { check, cluster, vmid } = await one(HARMLESS, destroying);
    expect((await check("--no-restart")).status).toBe(2);
    await cluster.gui.stop(vmid);
    expect((await check("--no-restart")).status).toBe(0);
  });

  test.for([["--no-restart"], ["--format", "markdown"]])("%s needs a plan", async (flags) => {
    const result = await tfpx(["check", "--offline", ...flags], { cwd: temporaryTree({ "main.tf": "" }) });
    expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining("--plan") });
  });
});

describe("what is not known", () => {
  async function expectDoubt({ check, json }, words) {
    const { status, stdout } = await check("--no-restart");
    expect([status, stdout]).toEqual([2, expect.stringMatching(words)]);
    expect((await json()).impact[0].details).toContainEqual(
      expect.objectContaining({ effect: "restart", certain: false }),
    );
  }

  test("a value that only the apply knows", async () => {
    const site = await one(HARMLESS, (change) => Object.assign(change.after_unknown, { machine: true }));
    await expectDoubt(site, /may restart.*machine \(known only after apply\)/);
  });

  test("an argument of a later release", async () => {
    const site = await one(HARMLESS, (change) => Object.assign(change.after, { future: "on" }));
    await expectDoubt(site, /future \(tfpx does not know this argument\)/);
  });

  test("a guest whose status cannot be read", async () => {
    const site = await one(HARMLESS);
    site.cluster.inject({ path: /status\/current$/, status: 500, reason: "got timeout" });
    await expectDoubt(site, /what the update does is not known, because .*got timeout/);
  });

  test("an allowed guest on a cluster that does not answer stops nothing", async () => {
    const { cluster, check, address } = await one(HARMLESS);
    for (const node of cluster.nodes) cluster.setOffline(node);
    expect(await check("--allow", address)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("is not known"),
    });
  });
});

test("a destruction frees unused and unreferenced volumes too, at their true sizes", async () => {
  const { cluster, json, vmid } = await one(HARMLESS, destroying);
  await cluster.gui.set(vmid, { scsi1: "local-lvm:3" });
  await cluster.gui.detach(vmid, "scsi1");
  cluster.addVolume(`nas:${vmid}/vm-${vmid}-disk-7.raw`, { size: 5 * 2 ** 30 });
  cluster.addVolume("ceph:vm-77-disk-0");
  cluster.guest(vmid).config.scsi2 = "ceph:vm-77-disk-0,size=1G";
  cluster.growVolume(vmid, "scsi0", "100G");
  const [{ details }] = (await json()).impact;
  expect(details.map(({ message }) => message)).toEqual([
    "is destroyed",
    `frees ceph:vm-${vmid}-disk-0 (scsi0, 100G)`,
    `frees local-lvm:vm-${vmid}-disk-0 (unused0, 3G)`,
    `frees nas:${vmid}/vm-${vmid}-disk-7.raw (not in its config, 5G)`,
  ]);
});

test.for([[], ["--json"], ["--format", "markdown"]])(
  "no secret or sensitive value is printed with %j",
  async (flags) => {
    const { check, cluster, vmid } = await one(DRIFT, (change) => {
      change.after_sensitive = { name: true, memory: [{ dedicated: true }] };
      Object.assign(change.after, { description: "root: hunter22", kvm_arguments: "-secret hunter22" });
    });
    cluster.guest(vmid).config.description = "password: swordfish";
    const { output } = await check("--no-restart", ...flags);
    expect(output).toMatch(/args.*memory|memory.*args/);
    expect(output).not.toMatch(new RegExp(`hunter22|swordfish|4096|1024|\\(g${vmid}`));
  },
);

test("Markdown keeps the cluster's text from becoming markup or a mention", async () => {
  const name = "<b>@all</b> [x](y)";
  const { check, address, vmid } = await one(DRIFT, (change, { guest, drift }) => {
    for (const holder of [change.before, change.after, drift[0].change.before, guest.config]) holder.name = name;
  });
  const { status, stdout, stderr } = await check("--format", "markdown", "--no-restart");
  expect([status, stderr]).toEqual([2, expect.stringContaining("1 finding")]);
  expect(stdout.split("\n").slice(0, 4)).toEqual([
    "### Impact: 1 running guest goes down.",
    "",
    `- \`${address}\`: VM ${vmid} (\\<b\\>@&#8203;all\\</b\\> \\[x\\](y))`,
    "  - restarts with no clean shutdown, for memory (4096 to 1024)",
  ]);
  expect(stdout).toMatch(/### The guard\n\n- \*\*Refused\*\*/);
  expect(stdout).not.toMatch(/<b>|@all/);
});

test("an HA resource that stops its guest, and a volume that is a resource, have an impact too", async () => {
  const change = (type, actions, before, after) => ({
    address: `${type}.a`,
    mode: "managed",
    type,
    change: { actions, before, after },
  });
  const { json } = await one(HARMLESS, (_, recorded) => {
    const ha = { resource_id: "vm:150", state: "started" };
    recorded.changes = [
      change("proxmox_haresource", ["update"], ha, { ...ha, state: "stopped" }),
      change("proxmox_lxc_disk", ["delete"], {
        container: "alder/lxc/201",
        slot: 1,
        volume: "ceph:vm-201-disk-1",
        size: "4G",
      }),
    ];
  });
  expect((await json()).impact).toMatchObject([
    { vmid: 150, effects: ["stop"] },
    { vmid: 201, details: [{ effect: "detach-volume", message: "detaches ceph:vm-201-disk-1 (mp1, 4G)" }] },
  ]);
});

test("a second look is worse only if it finds a harm that the first did not", () => {
  const [restart, revert] = [{ kind: "restart" }, (...settings) => ({ kind: "revert", settings })];
  const impact = (...effects) => [{ address: "a.b", effects }];
  expect(isWorse(impact(), impact(restart))).toBe(false);
  expect(isWorse(impact(restart), impact())).toBe(true);
  expect(isWorse(impact(revert("memory", "cores")), impact(revert("memory")))).toBe(true);
});

test.for([
  [TELMATE, []],
  [TELMATE_RC08, ["restart"]],
  [TELMATE_RC09, []],
])("with automatic_reboot = false, more memory under %j has the effects %j", async ([provider, effects]) => {
  const cases = recordedCases("proxmox_vm_qemu", TELMATE).filter(
    ({ name }) => name === "memory with restarts forbidden",
  );
  const [impact] = (await (await replay(provider, cases)).json()).impact;
  expect(impact.effects.filter((each) => each === "restart")).toEqual(effects);
});
