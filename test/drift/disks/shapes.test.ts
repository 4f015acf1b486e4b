import fc from "fast-check";
import { expect, test } from "vitest";
import { BPG_CONTAINER, BPG_VM } from "../../support/states.ts";
import { codes, DIFF, diskBlock, diskEstate, PATCH, VM, vmBlock } from "./support.ts";

const dynamic = (collection, slot = "disk.value.slot", size = "disk.value.size") => `  dynamic "disk" {
    for_each = ${collection}
    content {
      interface    = ${slot}
      datastore_id = "ceph"
      size         = ${size}
      iothread     = try(disk.value.iothread, false)
    }
  }
`;

async function succeeds({ run }, argv) {
  const { status, output } = await run(argv);
  expect(status, output).toBe(0);
}

const BOOT = diskBlock("scsi0", 8);
const VARIABLE = 'variable "disks" {}\n';

/** Each has scsi0 and scsi1, and says which file has scsi1 and how that reads once scsi2 has taken its place. */
const SHAPES = {
  "literal blocks": {
    files: {
      "main.tf": vmBlock(`\n${BOOT}\n${diskBlock("scsi1", 4)}\n  lifecycle {\n    prevent_destroy = true\n  }\n`),
    },
    expected: vmBlock(`\n${BOOT}\n${diskBlock("scsi2", 9)}\n  lifecycle {\n    prevent_destroy = true\n  }\n`),
  },
  "CRLF, a BOM and no final newline": {
    files: {
      "main.tf": `\ufeff${vmBlock(BOOT + diskBlock("scsi1", 4))
        .trim()
        .replaceAll("\n", "\r\n")}`,
    },
    expected: `\ufeff${vmBlock(BOOT + diskBlock("scsi2", 9))
      .trim()
      .replaceAll("\n", "\r\n")}`,
  },
  "a list in a variable file": {
    files: {
      "terraform.tfvars": 'disks = [\n  { slot = "scsi0", size = 8 }, # boot\n  { slot = "scsi1", size = 4 },\n]\n',
      "main.tf": VARIABLE + vmBlock(dynamic("var.disks")),
    },
    expected: 'disks = [\n  { slot = "scsi0", size = 8 }, # boot\n  { slot = "scsi2", size = 9 },\n]\n',
  },
  "a typed map of objects on several lines": {
    files: {
      "terraform.tfvars": "disks = {\n  scsi0 = {\n    size = 8\n  }\n  scsi1 = {\n    size = 4\n  }\n}\n",
      "main.tf": `variable "disks" {\n  type = map(object({ size = number, iothread = optional(bool, false) }))\n}\n${vmBlock(dynamic("var.disks", "disk.key"))}`,
    },
    expected: "disks = {\n  scsi0 = {\n    size = 8\n  }\n  scsi2 = {\n    size = 9\n  }\n}\n",
  },
  "a for expression over a local": {
    files: {
      "locals.tf": 'locals {\n  disks = [{ slot = "scsi1", size = 4 }]\n}\n',
      "main.tf": vmBlock(BOOT + dynamic("{ for d in local.disks : d.slot => d }")),
    },
    expected: 'locals {\n  disks = [{ slot = "scsi2", size = 9 }]\n}\n',
  },
  "a YAML list": {
    files: {
      "vm.yaml": "disks:\n  - slot: scsi0\n    size: 8\n  - slot: scsi1\n    size: 4\nname: vm\n",
      "main.tf": vmBlock(dynamic('yamldecode(file("vm.yaml")).disks')),
    },
    expected: "disks:\n  - slot: scsi0\n    size: 8\n  - slot: scsi2\n    size: 9\nname: vm\n",
  },
  "a YAML map": {
    files: {
      "vm.yaml": "disks:\n  scsi0:\n    size: 8\n  scsi1:\n    size: 4\nname: vm\n",
      "main.tf": vmBlock(dynamic('yamldecode(file("vm.yaml")).disks', "disk.key")),
    },
    expected: "disks:\n  scsi0:\n    size: 8\n  scsi2:\n    size: 9\nname: vm\n",
  },
  "a JSON list": {
    files: {
      "vm.json": '[\n  {"slot": "scsi0", "size": 8},\n  {"slot": "scsi1", "size": 4}\n]\n',
      "main.tf": vmBlock(dynamic('jsondecode(file("vm.json"))')),
    },
    expected: '[\n  {"slot": "scsi0", "size": 8},\n  {"slot": "scsi2", "size": 9}\n]\n',
  },
  "a CSV file": {
    files: {
      "vm.csv": "slot,size\nscsi0,8\nscsi1,4\n",
      "main.tf": vmBlock(dynamic('csvdecode(file("vm.csv"))')),
    },
    expected: "slot,size\nscsi0,8\nscsi2,9\n",
  },
  "a module's argument": {
    address: `module.db.${VM}`,
    files: {
      "main.tf": 'module "db" {\n  source = "./vm"\n  disks  = { scsi1 = 4 }\n}\n',
      "vm/main.tf":
        VARIABLE + vmBlock(BOOT + dynamic("var.disks", "disk.key", "disk.value").replace(/ +iothread.*\n/, "")),
    },
    expected: 'module "db" {\n  source = "./vm"\n  disks  = { scsi2 = 9 }\n}\n',
  },
};

const shaped = ({ files, address = VM }) => diskEstate(files, { addresses: [address], sizes: { scsi0: 8, scsi1: 4 } });

test.for(Object.entries(SHAPES))(
  "a removed, an added and a grown disk are written into %s, and undone",
  async ([, shape]) => {
    const place = await shaped(shape);
    const [path] = Object.keys(shape.files);
    await place.gui.remove(100, "scsi1");
    await place.gui.set(100, { scsi2: "ceph:6" });
    await succeeds(place, PATCH);
    await place.gui.resize(100, "scsi2", "9G");
    await succeeds(place, PATCH);
    expect(place.read(path)).toBe(shape.expected);
    expect(place.slots()).toEqual(["scsi0 8", "scsi2 9"]);
    expect(place.writes()).toEqual([]);
    await place.run(["undo"]);
    await place.run(["undo"]);
    expect(place.read(path)).toBe(shape.files[path]);
    expect(place.slots()).toEqual(["scsi0 8", "scsi1 4"]);
  },
);

const guiChange = fc.record({
  action: fc.constantFrom("add", "add", "grow", "grow by MiB", "remove", "detach", "move", "patch"),
  slot: fc.constantFrom("scsi0", "scsi1", "scsi2", "scsi10", "virtio0"),
  amount: fc.integer({ min: 1, max: 40 }),
});

async function change({ cluster, gui, run }, { action, slot, amount }, isFree) {
  const drive = cluster.guest(100).config[slot];
  if (action === "patch") await succeeds({ run }, PATCH);
  else if (!drive) await gui.set(100, { [slot]: `ceph:${amount}${isFree && amount % 2 ? ",iothread=1" : ""}` });
  else if (action === "grow") await gui.resize(100, slot, `+${amount}G`);
  else if (action === "grow by MiB") await gui.resize(100, slot, `+${amount * 100}M`);
  else if (action === "move" && isFree) await gui.moveDisk(100, slot, drive.startsWith("ceph") ? "local-lvm" : "ceph");
  else if (action === "remove" || action === "detach") await gui[action](100, slot);
}

test("any series of changes in the GUI converges with one patch", async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...Object.keys(SHAPES)),
      fc.array(guiChange, { minLength: 3, maxLength: 10 }),
      async (name, series) => {
        const place = await shaped(SHAPES[name]);
        // The other shapes have one storage for all their disks.
        for (const each of series) await change(place, each, /literal|CRLF/.test(name));
        await succeeds(place, PATCH);
        await succeeds(place, DIFF);
        const { config } = place.cluster.guest(100);
        const live = Object.keys(config).filter((key) => /^(scsi|virtio)\d/.test(key));
        const sizes = live.map((slot) => `${slot} ${Math.floor(place.cluster.volumeOf(100, slot).size / 2 ** 30)}`);
        expect(place.slots().sort()).toEqual(sizes.sort());
        await place.cluster.close();
      },
    ),
    { seed: 6, numRuns: 25, endOnFailure: true },
  );
});

const FLEET = [`${VM}["a"]`, `${VM}["b"]`];
const fleet = (body, guests = "{ a = {}, b = {} }") => vmBlock(`  for_each  = ${guests}\n${body}`);

test("a block that guests share is not edited for one of them, and the block to add is printed", async () => {
  const place = await diskEstate(fleet(BOOT), { addresses: FLEET });
  await place.gui.set(100, { scsi1: "ceph:5,iothread=1" });
  const [files, state] = [place.files(), place.stateText()];
  const { status, stdout } = await place.run(PATCH);
  expect(status).toBe(2);
  expect(stdout).toContain(`it would also change ${FLEET[1]}`);
  expect(stdout).toMatch(/disk \{\n +interface {4}= "scsi1"\n.*\n.*size {9}= 5\n +iothread {5}= true\n/);
  expect([place.files(), place.stateText()]).toEqual([files, state]);
});

test("it is edited once when all of them have the same new disk", async () => {
  const place = await diskEstate(fleet(BOOT), { addresses: FLEET });
  for (const vmid of [100, 101]) await place.gui.set(vmid, { scsi1: "ceph:5" });
  await succeeds(place, PATCH);
  expect(place.read()).toBe(fleet(BOOT + diskBlock("scsi1", 5)));
});

test("an optional list is set for the one guest that needs it", async () => {
  const variable = 'variable "vms" {\n  type = map(object({ disks = optional(list(any), []) }))\n}\n';
  const files = {
    "main.tf": variable + fleet(BOOT + dynamic("each.value.disks"), "var.vms"),
    "terraform.tfvars": "vms = {\n  a = {}\n  b = {}\n}\n",
  };
  const place = await diskEstate(files, { addresses: FLEET });
  await place.gui.set(101, { scsi1: "ceph:5,iothread=1" });
  await succeeds(place, PATCH);
  expect(place.read("terraform.tfvars")).toBe(
    'vms = {\n  a = {}\n  b = { disks = [{ slot = "scsi1", size = 5, iothread = true }] }\n}\n',
  );
});

test("a module's default stays, and its call gets the list", async () => {
  const call = (name, more = "") => `module "${name}" {\n  source = "./vm"\n${more}}\n`;
  const files = {
    "main.tf": call("a"),
    "vm/main.tf": `variable "disks" {\n  default = []\n}\n${vmBlock(BOOT + dynamic("var.disks"))}`,
  };
  const place = await diskEstate(files, { addresses: [`module.a.${VM}`] });
  await place.gui.set(100, { scsi1: "ceph:5" });
  await succeeds(place, PATCH);
  expect([place.read(), place.read("vm/main.tf")]).toEqual([
    call("a", '  disks  = [{ slot = "scsi1", size = 5 }]\n'),
    files["vm/main.tf"],
  ]);
});

test("a size that was left to its default is written", async () => {
  const place = await diskEstate(vmBlock(BOOT.replace(/ +size.*\n/, "")));
  await place.gui.resize(100, "scsi0", "20G");
  await place.run(PATCH);
  expect(place.read()).toBe(vmBlock(diskBlock("scsi0", 20)));
});

test("the number inside a size's template is traced", async () => {
  const disk = [{ slot: "scsi0", type: "disk", storage: "ceph", size: "8G", format: "raw", replicate: true }];
  const resource = `resource "proxmox_vm_qemu" "vm" {
  for_each    = { a = { gb = 8 } }
  target_node = "alder"
  disk {
    slot      = "scsi0"
    storage   = "ceph"
    size      = "\${each.value.gb}G"
    format    = "raw"
    replicate = true
  }
}
`;
  const place = await diskEstate(resource, {
    addresses: ['proxmox_vm_qemu.vm["a"]'],
    attributes: { disk, current_node: "alder" },
  });
  await place.gui.resize(100, "scsi0", "20G");
  await succeeds(place, PATCH);
  expect(place.read()).toBe(resource.replace("gb = 8", "gb = 20"));
});

test("a size that another resource reads is not changed under it", async () => {
  const reader = `resource "terraform_data" "quota" {\n  input = ${BPG_VM}.vm.disk[0].size\n}\n`;
  const place = await diskEstate(vmBlock(BOOT) + reader);
  await place.gui.resize(100, "scsi0", "20G");
  const result = await place.json(PATCH);
  expect(codes(result)).toEqual(["no-safe-edit"]);
  expect(result.problems[0].message).toContain("terraform_data.quota.input");
  expect(place.slots()).toEqual(["scsi0 8"]);
});

test("Telmate's generated slot gets its element, and loses it again", async () => {
  const resource = `variable "extra" {}
resource "proxmox_vm_qemu" "vm" {
  target_node = "alder"
  disks {
    scsi {
      scsi0 {
        ignore = true
      }
      dynamic "scsi1" {
        for_each = var.extra
        content {
          disk {
            storage   = scsi1.value.pool
            size      = "\${scsi1.value.gb}G"
            replicate = true
          }
        }
      }
    }
  }
}
`;
  const attributes = { current_node: "alder", disks: [{ scsi: [{ scsi0: [{ ignore: true }], scsi1: [] }] }] };
  const files = { "main.tf": resource, "terraform.tfvars": "extra = []\n" };
  const place = await diskEstate(files, { addresses: ["proxmox_vm_qemu.vm"], attributes });
  await place.gui.set(100, { scsi1: "ceph:5" });
  await succeeds(place, PATCH);
  expect(place.read("terraform.tfvars")).toBe('extra = [{ pool = "ceph", gb = 5 }]\n');
  await place.gui.remove(100, "scsi1");
  await succeeds(place, PATCH);
  expect([place.read(), place.read("terraform.tfvars")]).toEqual(Object.values(files));
  expect(place.stored("vm")).toMatchObject(attributes);
});

test("a Terragrunt unit's inputs are edited, and not its module", async () => {
  const unit = (disks) => `terraform {\n  source = "../vm"\n}\ninputs = {\n  disks = [${disks}]\n}\n`;
  const files = { "db/terragrunt.hcl": unit(""), "vm/main.tf": VARIABLE + vmBlock(BOOT + dynamic("var.disks")) };
  const place = await diskEstate(files, { directory: "db" });
  await place.gui.set(100, { scsi1: "ceph:5" });
  await succeeds(place, PATCH);
  expect([place.read("db/terragrunt.hcl"), place.read("vm/main.tf")]).toEqual([
    unit('{ slot = "scsi1", size = 5 }'),
    files["vm/main.tf"],
  ]);
});

test("in JSON syntax the disks are compared, and the edits left to a person", async () => {
  const text = (size) =>
    JSON.stringify({
      resource: {
        [BPG_VM]: { vm: { node_name: "alder", disk: [{ interface: "scsi0", datastore_id: "ceph", size }] } },
      },
    });
  const place = await diskEstate({ "main.tf.json": text(8) });
  await place.gui.resize(100, "scsi0", "20G");
  await place.gui.set(100, { scsi1: "ceph:5" });
  expect(codes(await place.json(PATCH))).toEqual(["no-safe-edit", "no-safe-edit"]);
  expect([place.read("main.tf.json"), place.slots()]).toEqual([text(8), ["scsi0 8"]]);
});

test("mount points that are removed before another leave it its block", async () => {
  const paths = ["/a", "/b", "/c"];
  const resource = (own) =>
    `resource "${BPG_CONTAINER}" "ct" {\n  node_name = "alder"\n${own.map((path) => `  mount_point {\n    volume = "ceph"\n    size   = "2G"\n    path   = "${path}"\n  }\n`).join("")}}\n`;
  const attributes = { mount_point: paths.map((path) => ({ path, volume: "ceph", size: "2G" })) };
  const place = await diskEstate(resource(paths), { addresses: [`${BPG_CONTAINER}.ct`], attributes });
  await place.gui.stop(100);
  await place.gui.set(100, Object.fromEntries(paths.map((path, index) => [`mp${index}`, `ceph:2,mp=${path}`])));
  await place.gui.remove(100, "mp0");
  await place.gui.remove(100, "mp1");
  await succeeds(place, PATCH);
  expect([place.read(), place.stored("ct").mount_point.map(({ path }) => path)]).toEqual([resource(["/c"]), ["/c"]]);
});
