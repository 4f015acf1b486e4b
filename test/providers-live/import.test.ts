import { expect, test } from "vitest";
import { AWKWARD, FLEET } from "../importer/fleet.ts";
import { BPG, BPG_OLD, liveRoot, TELMATE, TELMATE_2, TELMATE_RC6 } from "./support/index.ts";

const writesTo = (cluster) => cluster.requests.filter(({ method }) => method !== "GET");

async function importFleet(context, provider, { guests = FLEET, binary = "tofu", flags = [], declined = [] } = {}) {
  const root = await liveRoot(context, provider, { cluster: { guests }, binary });
  const { status, stdout } = await root.tfpx(["import", "--all", "--templates", "--json", ...flags]);
  const report = JSON.parse(stdout);
  expect(report.error).toBeUndefined();
  expect(
    report.problems.map(({ address }) => address.split(".")[1]),
    JSON.stringify(report.problems),
  ).toEqual(declined);
  expect(status).toBe(declined.length > 0 ? 2 : 0);
  expect(report.imported).toHaveLength(guests.length - declined.length);
  await root.run("fmt", "-check", "-diff");
  return { root, report };
}

async function expectSettled(root) {
  await root.apply();
  expect(writesTo(root.cluster)).toEqual([]);
  const { actions, text } = await root.plan();
  expect(actions, text).toEqual({});
}

for (const provider of [BPG, TELMATE]) {
  test(`${provider.label}: a varied fleet is imported with no write, and later drift shows`, async (context) => {
    const { root, report } = await importFleet(context, provider, { flags: ["--verify"] });
    await expectSettled(root);
    root.record("import", { "imported.tf": root.read("imported.tf") });

    const { cluster } = root;
    const guests = report.imported.filter(({ template }) => !template);
    const everyGuest = guests.map(({ address }) => address).sort();
    const changed = async () => Object.keys((await root.plan()).actions).sort();
    const memory = new Map(guests.map(({ vmid }) => [vmid, cluster.guest(vmid).config.memory]));
    for (const { vmid } of guests) cluster.guest(vmid).config.memory = 3000;
    // bpg cannot read the memory of a VM that has no such setting, so that block ignores it.
    const ignoring = guests.filter(({ ignored }) => ignored.includes("memory[0].dedicated"));
    expect(ignoring.map(({ name }) => name)).toEqual(provider === BPG ? ["bare"] : []);
    expect(await changed()).toEqual(everyGuest.filter((address) => address !== ignoring[0]?.address));

    for (const { vmid } of guests) {
      const { config } = cluster.guest(vmid);
      if (memory.get(vmid)) config.memory = memory.get(vmid);
      else delete config.memory;
      await cluster.gui.resize(
        vmid,
        ["rootfs", "scsi0", "virtio0", "sata0"].find((slot) => config[slot]),
        "2T",
      );
    }
    expect(await changed()).toEqual(everyGuest);
  });

  test(`${provider.label}: Terraform imports as OpenTofu does`, async (context) => {
    const guests = FLEET.filter(({ vmid }) => [103, 111, 115, 116, 203, 208].includes(vmid));
    await expectSettled((await importFleet(context, provider, { guests, binary: "terraform" })).root);
  });
}

test("no block that is written for bpg fails the plan, and memberships are imported with no write", async (context) => {
  const rejected = { vmid: 307, name: "new-cpu", config: { cpu: "NotYetKnown" } };
  const root = await liveRoot(context, BPG, { cluster: { guests: [...AWKWARD, rejected] } });
  const { imported, problems } = JSON.parse((await root.tfpx(["import", "--all", "--json"])).stdout);
  expect(
    imported.map(({ vmid }) => vmid),
    JSON.stringify(problems),
  ).toEqual([301, 302, 306]);
  expect(problems.map(({ code }) => code)).toEqual(Array(4).fill("unreadable"));
  await root.run("fmt", "-check", "-diff");
  await expectSettled(root);
  const types = (await root.state()).resources.map(({ type }) => type);
  expect(types).toEqual(expect.arrayContaining(["proxmox_haresource", "proxmox_pool_membership"]));
});

/** With the guests that have a setting which that version rejects. */
const OLDER = [
  [BPG_OLD, ["gpu", "usb", "desktop"]],
  [TELMATE_RC6, []],
  [TELMATE_2, ["media"]],
];

for (const [provider, declined] of OLDER) {
  test(`${provider.label}: an older provider imports with no write`, async (context) => {
    const guests = FLEET.filter(({ type }) => provider !== TELMATE_2 || type === "lxc");
    await expectSettled((await importFleet(context, provider, { guests, declined })).root);
  });
}
