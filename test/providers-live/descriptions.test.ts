import { expect, test } from "vitest";
import { FLEET } from "../importer/fleet.ts";
import { RELEASES, recordedSchema, trimmed } from "../providers/schemas.ts";
import { BPG, BPG_OLD, liveRoot, TELMATE, TELMATE_RC08, TELMATE_RC09, vmAddress, vmResource } from "./support/index.ts";

const writesTo = (cluster) => cluster.requests.filter(({ method }) => method !== "GET");

async function expectImported(root, guests, declined = []) {
  const { status, stdout } = await root.tfpx(["import", "--all", "--json"]);
  expect({ status, ...JSON.parse(stdout) }).toMatchObject({
    status: declined.length > 0 ? 2 : 0,
    problems: declined.map((address) => ({ address })),
    imported: { length: guests.length - declined.length },
  });
  await root.apply();
  expect(writesTo(root.cluster)).toEqual([]);
  const { actions, text } = await root.plan();
  expect(actions, text).toEqual({});
}

test.for(RELEASES)("$label: the recorded schema is the real one", async (provider, context) => {
  const root = await liveRoot(context, provider);
  const [schema] = Object.values(JSON.parse(await root.run("providers", "schema", "-json")).provider_schemas);
  root.record("schema", { "paths.json": trimmed(schema) });
  expect(trimmed(schema)).toEqual(recordedSchema(provider));
});

test.for([BPG_OLD, BPG, TELMATE, TELMATE_RC09])(
  "H12, $label: an imported VM that is paused is not stopped",
  async (provider, context) => {
    const guests = [
      { vmid: 101, name: "paused", status: "paused" },
      { vmid: 102, name: "stopped", status: "stopped" },
    ];
    const root = await liveRoot(context, provider, { cluster: { guests } });
    await expectImported(root, guests);
    expect(root.cluster.guests().map(({ status }) => status)).toEqual(["running", "stopped"]);
  },
);

for (const provider of [TELMATE_RC08, TELMATE_RC09]) {
  test(`I3, ${provider.label}: a varied fleet is imported with no write`, async (context) => {
    const guests = FLEET.filter(({ template }) => !template);
    const root = await liveRoot(context, provider, { cluster: { guests } });
    // rc08 reads an EFI disk without `efitype` as blank, and any block would then replace the VM.
    await expectImported(root, guests, provider === TELMATE_RC08 ? ["proxmox_vm_qemu.uefi_local"] : []);
  });

  test(`${provider.label}: sync-nodes and disk patch empty the plan`, async (context) => {
    const files = { "main.tf": vmResource(TELMATE, { extra: 'power_state = "running"' }) };
    const root = await liveRoot(context, provider, { files });
    await root.apply();
    await root.cluster.gui.resize(101, "scsi0", "20G");
    await root.cluster.gui.set(101, { scsi1: "ceph:10,discard=on" });
    root.cluster.failOver("alder", { to: "birch" });
    expect((await root.plan()).actions).toEqual({ [vmAddress(provider)]: "update" });
    for (const argv of [["sync-nodes"], ["disk", "patch"]]) {
      const { status, output } = await root.tfpx(argv);
      expect(status, output).toBe(0);
    }
    const { actions, text } = await root.plan();
    expect(actions, text).toEqual({});
  });
}

const EFI = 'efidisk {\n    storage = "ceph"\n  }';
const efidisk0 = (cluster, vmid, change) => {
  const { config } = cluster.guest(vmid);
  config.efidisk0 = change(config.efidisk0);
  if (!config.efidisk0) delete config.efidisk0;
};

/** Whether the VM is created with an EFI disk, its block afterwards, and what happens on the cluster. */
const EFI_CASES = {
  undeclared: [false, "", () => "ceph:vm-0-disk-9,efitype=4m,size=528K"],
  appended: [false, EFI],
  dropped: [true, ""],
  missing: [true, EFI, () => undefined],
  keys_on_guest: [
    true,
    EFI.replace("}", "  pre_enrolled_keys = false\n  }"),
    (drive) => `${drive.replace(/,pre-enrolled-keys=0/, "")},pre-enrolled-keys=1`,
  ],
  type_in_block: [true, EFI.replace("}", '  efitype = "2m"\n  }')],
  storage_in_block: [true, EFI.replace("ceph", "nas")],
};

test.for([TELMATE, TELMATE_RC08, TELMATE_RC09])(
  "$label: each forecast for an EFI disk is the real plan",
  async (provider, context) => {
    const cases = Object.entries(EFI_CASES).map(([label, [hasDisk, edited, change]], index) => {
      const power = provider === TELMATE ? "vm_state" : "power_state";
      const resource = (body) =>
        vmResource(TELMATE, {
          label,
          name: `"vm${index}"`,
          vmid: 101 + index,
          extra: `${power} = "stopped"\n  ${body}`,
        });
      return { label, vmid: 101 + index, created: resource(hasDisk ? EFI : ""), edited: resource(edited), change };
    });
    const filesOf = (stage) => ({ "main.tf": cases.map((each) => each[stage]).join("\n") });
    const root = await liveRoot(context, provider, { files: filesOf("created") });
    await root.apply();
    root.write(filesOf("edited"));
    for (const { vmid, change } of cases)
      if (change) efidisk0(root.cluster, vmid, (drive) => change(drive)?.replace("vm-0-", `vm-${vmid}-`));

    const { actions } = await root.plan();
    const report = JSON.parse((await root.tfpx(["disk", "diff", "--json"])).stdout);
    const planFor = { replace: "replace", move: "update", detach: "update", unnoticed: undefined };
    const forecasts = report.guests.map(({ address, disks }) => {
      const [{ apply }] = disks.find(({ slot }) => slot === "efidisk0").differences;
      expect(planFor).toHaveProperty(apply);
      expect(actions[address], `${address}: ${apply}`).toBe(planFor[apply]);
      return { address, apply };
    });
    expect(forecasts).toHaveLength(cases.length);

    const inPlace = forecasts.filter(({ address }) => actions[address] === "update");
    if (inPlace.length > 0) await root.apply(...inPlace.map(({ address }) => `-target=${address}`));
    for (const { address, apply } of inPlace) {
      const { config } = root.cluster.guest(cases.find(({ label }) => address.endsWith(`.${label}`)).vmid);
      expect(config.efidisk0?.split(":")[0], address).toBe(apply === "move" ? "nas" : undefined);
    }
  },
);
