import { describe, expect, test } from "vitest";
import { volumeKey } from "../../../src/pve/volumes.ts";
import { requirementsOf, TELMATE } from "../../providers-live/support/providers.ts";
import { AUDITOR } from "../../simulator/index.ts";
import { codes, containerEstate, DIFF, diskBlock, diskEstate, entry, PATCH, PUSH, VM, vmBlock } from "./support.ts";

const BOOT = diskBlock("scsi0", 8);
const variable = (name, value) => `variable "${name}" {\n  default = ${value}\n}\n`;

function telmateEstate(type, body, attributes, before = "") {
  const main = `${before}resource "${type}" "vm" {\n  target_node = "alder"\n${body}}\n`;
  return diskEstate(
    { "main.tf": main, "versions.tf": requirementsOf(TELMATE) },
    { addresses: [`${type}.vm`], attributes },
  );
}

const listed = (slot, storage, more) => `  disk {\n    slot = "${slot}"\n    storage = ${storage}\n${more}  }\n`;
const LISTED = { slot: "scsi0", type: "disk", storage: "ceph", size: "8G", format: "raw", replicate: true };
const SIZED = '    size = "8G"\n    replicate = true\n';

describe("D1: an edit keeps the owner's variable", () => {
  const STORAGE = variable("storage", '"ceph"');
  const cloudInit = '  initialization {\n    datastore_id = "ceph"\n  }\n';
  const bpg = (body) =>
    diskEstate(STORAGE + vmBlock(body), {
      sizes: { scsi0: 8, scsi1: 4 },
      attributes: { disk: [entry("scsi0", 8), entry("scsi1", 4)], initialization: [{ datastore_id: "ceph" }] },
    });
  const nested = `  disks {
    ide {
      ide2 {
        cloudinit {
          storage = var.storage
        }
      }
    }
    scsi {
      scsi0 {
        disk {
          storage = var.storage
          ${SIZED}
        }
      }
    }
  }
`;
  const ide = [{ ide2: [{ cloudinit: [{ storage: "ceph" }] }] }];

  async function moveAll({ gui, cluster }) {
    await gui.stop(100);
    await gui.set(100, { ide2: "ceph:cloudinit" });
    for (const slot of ["scsi0", "scsi1", "ide2"])
      if (cluster.guest(100).config[slot]) await gui.moveDisk(100, slot, "local-lvm");
  }

  test.for([
    ["bpg", () => bpg((BOOT + diskBlock("scsi1", 4) + cloudInit).replaceAll('"ceph"', "var.storage"))],
    [
      "Telmate's list",
      () =>
        telmateEstate(
          "proxmox_vm_qemu",
          listed("ide2", "var.storage", '    type = "cloudinit"\n') +
            listed("scsi0", "var.storage", `${SIZED}    format = "raw"\n`),
          { disk: [{ slot: "ide2", type: "cloudinit", storage: "ceph" }, LISTED] },
          STORAGE,
        ),
    ],
    [
      "Telmate's nested blocks",
      () =>
        telmateEstate(
          "proxmox_vm_qemu",
          nested,
          { disks: [{ ide, scsi: [{ scsi0: [{ disk: [LISTED] }] }] }] },
          STORAGE,
        ),
    ],
  ])("%s: every volume has moved, the cloud-init drive too", async ([, arrange]) => {
    const place = await arrange();
    const before = place.read();
    await moveAll(place);
    expect(await place.run(PATCH)).toMatchObject({ status: 0 });
    expect(place.read()).toBe(before.replace('"ceph"', '"local-lvm"'));
    expect([place.stateText().includes("ceph"), (await place.run(DIFF)).status]).toEqual([false, 0]);
  });

  test("a cloud-init drive whose storage is only the default gets an argument", async () => {
    const place = await bpg(`${BOOT + diskBlock("scsi1", 4)}  initialization {\n  }\n`);
    await place.gui.set(100, { ide2: "ceph:cloudinit" });
    expect(await place.run([...PATCH, "--prefer", "cluster"])).toMatchObject({ status: 0 });
    expect(place.read()).toMatch(/initialization \{\s+datastore_id = "ceph"/);
  });

  test("two disks whose one size is a number inside a text have both grown", async () => {
    const sized = (text) => variable("gib", 2) + text.replaceAll('"2G"', `"\${var.gib}G"`);
    const place = await containerEstate({ "/a": 2, "/b": 2 }, sized);
    const before = place.read();
    for (const slot of ["mp0", "mp1"]) await place.gui.resize(100, slot, "6G");
    expect(await place.run(PATCH)).toMatchObject({ status: 0 });
    expect(place.read()).toBe(before.replace("default = 2", "default = 6"));
  });
});

describe("D2: a volume is known by its whole id", () => {
  test("files of one name in two guests' folders have their own sizes", async () => {
    const disk = [{ ...entry("scsi0", 10), datastore_id: "nas" }];
    const place = await diskEstate(vmBlock(diskBlock("scsi0", 10).replace("ceph", "nas")), { attributes: { disk } });
    place.cluster.guest(100).config.scsi0 = "nas:100/data.qcow2,size=10G";
    const data = [100, 102].map((vmid) => ({
      volid: `nas:${vmid}/data.qcow2`,
      size: (vmid === 100 ? 10 : 500) * 2 ** 30,
    }));
    place.cluster.inject({ path: /content$/, data });
    expect(await place.json(DIFF)).toMatchObject({ status: 0, guests: [{ disks: [{ trueBytes: 10 * 2 ** 30 }] }] });
  });

  test.each([
    ["tank:base-9000-disk-0/vm-100-disk-0", "tank:vm-100-disk-0"],
    ["tank:basevol-9000-disk-0/subvol-100-disk-0", "tank:subvol-100-disk-0"],
    ["nas:9000/base-9000-disk-0.qcow2/100/vm-100-disk-0.qcow2", "nas:100/vm-100-disk-0.qcow2"],
    ["nas:9000/base-9000-disk-0.qcow2", "nas:9000/base-9000-disk-0.qcow2"],
  ])("only the base is left out of %s", (volume, key) => expect(volumeKey(volume)).toBe(key));

  test("a mount point that names another volume on the same storage differs", async () => {
    const place = await containerEstate({ "/data": 2 }, (text) => text.replace('"ceph"', '"ceph:vm-100-disk-7"'));
    const { differences } = (await place.json(DIFF)).guests[0].disks.at(-1);
    expect(differences).toMatchObject([{ argument: "volume", apply: "replace", cure: null }]);
  });
});

test.for([
  ["is damaged", { format: "invalid", size: 512 }, ["sizes-unread"]],
  ["has only an approximate size", { "approximate-size": 512 }, []],
  ["has no size", { size: 0 }, []],
])("D3: the true size of a volume that %s is unknown", async ([, listing, warnings]) => {
  const place = await diskEstate(vmBlock(BOOT));
  place.cluster.inject({ path: /content$/, data: [{ volid: "ceph:vm-100-disk-0", ...listing }] });
  const diff = await place.json(DIFF);
  expect([diff.guests[0].disks, diff.warnings.map(({ code }) => code)]).toMatchObject([
    [{ trueBytes: null }],
    warnings,
  ]);
  for (const argv of [PATCH, PUSH]) expect(await place.json(argv)).toMatchObject({ status: 0, outcome: "nothing" });
});

test.for([
  ["has a block", "scsi0"],
  ["has none", "scsi2"],
])("D4: patch leaves to push a volume that has outgrown its note and %s", async ([, slot]) => {
  const place = await diskEstate(vmBlock(BOOT + diskBlock("scsi1", 4)), { sizes: { scsi0: 8, scsi1: 4 } });
  await place.gui.resize(100, "scsi1", "6G");
  if (slot === "scsi2") await place.gui.set(100, { scsi2: "ceph:1" });
  place.cluster.growVolume(100, slot, "100G");
  const patch = await place.json(PATCH);
  expect([patch.status, place.read()]).toEqual([2, vmBlock(BOOT + diskBlock("scsi1", 6))]);
  expect(new Set(patch.problems.map(({ nextStep }) => nextStep))).toEqual(new Set([`Run \`tfpx disk push ${VM}\`.`]));
  expect([(await place.run(PUSH)).status, (await place.run(DIFF)).status]).toEqual([0, 0]);
  expect(place.slots()).toContain(`${slot} 100`);
});

test("D5: patch adds no mount point that Telmate cannot read", async () => {
  const place = await telmateEstate("proxmox_lxc", "", {});
  await place.gui.set(100, { mp0: "ceph:2,mp=/data,mountoptions=noatime" });
  const before = [place.files(), place.stateText()];
  expect(await place.run(PATCH)).toMatchObject({ status: 2, stdout: expect.stringContaining("mountoptions") });
  expect([place.files(), place.stateText()]).toEqual(before);
});

test("D6: a clone that declares no disk has nothing to report, until it declares one", async () => {
  const clone = "  clone {\n    vm_id = 9000\n  }\n";
  const place = await diskEstate(vmBlock(clone), { attributes: { clone: [{ vm_id: 9000 }], disk: [] } });
  await place.gui.set(100, { efidisk0: "ceph:1" });
  expect(await place.json(DIFF)).toMatchObject({ status: 0, warnings: [] });
  expect(await place.json(PATCH)).toMatchObject({ status: 0, outcome: "nothing" });
  place.edit(clone, clone + diskBlock("scsi1", 4));
  expect(codes(await place.json(DIFF))).toContain("disk-undeclared");
});

test.for([
  ["on the cluster", false, 1, "unnoticed"],
  ["in the configuration", true, 0, "replace"],
  ["on both sides", true, 1, "replace"],
])("D7: Telmate never reads an EFI disk, and pre_enrolled_keys changes %s", async ([, written, live, apply]) => {
  const body = `  efidisk {\n    storage = "ceph"\n    pre_enrolled_keys = ${written}\n  }\n`;
  const efidisk = [{ storage: "ceph", efitype: "4m", pre_enrolled_keys: false }];
  const place = await telmateEstate("proxmox_vm_qemu", body, { efidisk });
  await place.gui.stop(100);
  await place.gui.set(100, { efidisk0: `ceph:1,efitype=4m,pre-enrolled-keys=${live}` });
  const { differences } = (await place.json(DIFF)).guests[0].disks.find(({ slot }) => slot === "efidisk0");
  expect(differences).toMatchObject([{ argument: "pre_enrolled_keys", apply }]);
});

test("D8: check, diff and disk diff name the format that Telmate's list needs, and patch writes it", async () => {
  const place = await telmateEstate("proxmox_vm_qemu", listed("scsi0", '"ceph"', SIZED), { disk: [LISTED] });
  for (const argv of [["check"], ["diff"], DIFF])
    expect(await place.run(argv)).toMatchObject({ status: 2, stdout: expect.stringContaining('format = "raw"') });
  expect([(await place.run(PATCH)).status, place.read()]).toEqual([0, expect.stringMatching(/format += "raw"/)]);
  for (const argv of [["check"], DIFF]) expect(await place.run(argv)).toMatchObject({ status: 0 });
});

test("D8: a block in the form of Telmate 2.9 needs no format, whatever version is assumed", async () => {
  const body = '  disk {\n    type = "scsi"\n    slot = 0\n    storage = "ceph"\n    size = "8G"\n  }\n';
  const place = await telmateEstate("proxmox_vm_qemu", body, { disk: [LISTED] });
  expect(await place.json(["check", "--offline"])).toMatchObject({ status: 0, findings: [] });
});

test("D10: a container's disk grows with the privileges that the doctor names", async () => {
  const place = await containerEstate({ "/data": 2 }, (text) => text.replace("2G", "6G"));
  const privileges = [...AUDITOR, "VM.Config.Disk", "Datastore.AllocateSpace"];
  const as = (...more) => ({
    env: { TFPX_API_TOKEN: place.cluster.addToken({ privileges: [...privileges, ...more] }) },
  });
  expect((await place.run(["doctor"], as())).stdout).toMatch(/container's disk.*lacks VM.Config.Options/);
  expect(await place.run(PUSH, as())).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("VM.Config.Options"),
  });
  expect(await place.run(PUSH, as("VM.Config.Options"))).toMatchObject({ status: 0 });
});

test.for([["--yes"], ["--dry-run"]])("G9: disk push %s --json has the files and the diff", async ([flag]) => {
  const place = await diskEstate(vmBlock(BOOT));
  place.cluster.growVolume(100, "scsi0", "100G");
  const diff = expect.stringMatching(/^\+ +size += 100$/m);
  expect(await place.json(["disk", "push", flag])).toMatchObject({ status: 0, files: ["main.tf"], diff });
});
