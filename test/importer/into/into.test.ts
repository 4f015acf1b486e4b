import { describe, expect, test } from "vitest";
import { TELMATE } from "../../providers-live/support/providers.ts";
import { sides } from "../../rewrite/settings/support.ts";
import { codesOf, site, vmidsOf } from "../support.ts";
import { BY_HAND, SHAPES } from "./shapes.ts";
import { CONTAINER, containers, ENTRY, INTO, overLocal } from "./support.ts";

for (const { provider, marked, into } of SHAPES) {
  test(`${provider.label}: the entries are those with which the real provider plans nothing`, async () => {
    const [before, after] = sides(marked);
    const place = await site({ provider, files: before, guests: BY_HAND });
    for (const [vmid, address] of Object.entries(into)) {
      const { status, output } = await place.run(["import", "--vmid", vmid, "--into", address]);
      expect(status, output).toBe(0);
    }
    expect(place.files()).toMatchObject(after);
    expect(place.resources().map(({ instances }) => instances.length)).toEqual([1, 1]);
    for (const _ of BY_HAND) await place.run(["undo"]);
    expect([place.files(), place.resources()]).toEqual([{ ...before, "versions.tf": expect.any(String) }, []]);
  });
}

async function importing(files, { guests = [CONTAINER], flags = [] } = {}) {
  const place = await site({ provider: TELMATE, files, guests });
  const result = await place.json(["import", "--all", ...INTO, ...flags]);
  const { "versions.tf": _, ...tree } = place.files();
  const said = [...(result.problems ?? []), ...(result.warnings ?? [])].filter(({ code }) => code !== "not-rehearsed");
  return { ...result, tree, said: said.map(({ message }) => message), stored: place.resources() };
}

describe("the entry takes the form of its neighbours", () => {
  const byName = (rows) => `{ for row in ${rows} : row.name => row }`;
  test.each([
    [
      "an empty map",
      { "main.tf": containers("local.cts", "", '{«→\n    dns = { node = "birch", id = 250, memory = 1024 }\n  »}') },
    ],
    [
      "a list in HCL",
      {
        "main.tf": containers(
          byName("local.cts"),
          "",
          '[\n    { name = "mail", id = 201, memory = 512, node = "alder" }«→,» # first«→\n    { name = "dns", id = 250, memory = 1024, node = "birch" }»\n  ]',
        ),
      },
    ],
    [
      "YAML",
      {
        "main.tf": containers('yamldecode(file("c.yaml")).cts'),
        "c.yaml":
          "cts:\n  mail:\n    node: alder\n    id: 201\n    memory: 512\n«→  dns:\n    node: birch\n    id: 250\n    memory: 1024\n»other: 1\n",
      },
    ],
    [
      "CSV",
      {
        "main.tf": containers(byName('csvdecode(file("c.csv"))')),
        "c.csv": "name,id,node,memory\nmail,201,alder,512\n«→dns,250,birch,1024\n»",
      },
    ],
  ])("in %s, with either line ending", async (_, marked) => {
    for (const ending of ["\n", "\r\n"]) {
      const [before, after] = sides(
        Object.fromEntries(Object.entries(marked).map(([path, text]) => [path, text.replaceAll("\n", ending)])),
      );
      expect(await importing(before)).toMatchObject({ status: 0, tree: after, said: [] });
    }
  });
});

test("the key is the part of the name that the block does not add", async () => {
  const files = { "main.tf": overLocal().replace("= each.key", '= "${each.key}.lan"') };
  const { imported } = await importing(files, { guests: [{ ...CONTAINER, name: "dns.lan" }] });
  expect(imported).toMatchObject([{ address: 'proxmox_lxc.cts["dns"]' }]);
});

test("of several guests, those that do not fit are declined and leave nothing behind", async () => {
  const mounted = { ...CONTAINER.config, mp0: "ceph:vm-252-disk-1,mp=/data,size=8G" };
  const guests = [
    CONTAINER,
    { ...CONTAINER, vmid: 251, name: "ntp" },
    { ...CONTAINER, vmid: 252, name: "files", config: mounted },
    { ...CONTAINER, vmid: 253, name: "mail" },
    { vmid: 150, name: "shop" },
  ];
  const { status, imported, said, tree, stored } = await importing(
    { "main.tf": overLocal() },
    { guests, flags: ["--allow-changes"] },
  );
  expect([status, vmidsOf(imported), stored[0].instances.length]).toEqual([2, [250, 251], 2]);
  expect(said).toEqual([
    "not imported: it is a VM, and the entries of proxmox_lxc.cts are not",
    'not imported: proxmox_lxc.cts has the key "mail" already',
    "not imported: proxmox_lxc.cts cannot express its mp0, so the next apply would change the guest",
  ]);
  expect(tree["main.tf"]).not.toContain("files");
});

describe("a setting that the entries do not reach", () => {
  const [files, guests] = [{ "main.tf": overLocal() }, [{ ...CONTAINER, config: { ...CONTAINER.config, cores: 4 } }]];

  test("is pinned, and named", async () => {
    const { status, tree, said } = await importing(files, { guests });
    expect([status, said]).toEqual([0, ["its entry cannot express cores, so a pin or the block itself holds that"]]);
    expect(tree["tfpx_pins.tf"]).toContain('"proxmox_lxc.cts[dns].cores" = 4');
  });

  test("keeps the guest out with --no-pins", async () => {
    expect(await importing(files, { guests, flags: ["--no-pins"] })).toMatchObject({
      status: 2,
      tree: files,
      stored: [],
      problems: [{ code: "would-change", message: expect.stringContaining("cannot express its cores") }],
    });
  });

  test("is named as a coming change with --allow-changes", async () => {
    expect(await importing(files, { guests, flags: ["--no-pins", "--allow-changes"] })).toMatchObject({
      status: 0,
      imported: [{ omitted: ["cores"] }],
      said: ["its block cannot express cores, which the next apply will change"],
    });
  });
});

test("an argument that only a plan knows counts as a change", async () => {
  const { problems } = await importing({ "main.tf": overLocal("  description = timestamp()") });
  expect(problems).toMatchObject([{ code: "would-change", message: expect.stringContaining("its description") }]);
});

describe("what the cluster cannot tell", () => {
  const withImages = (...images) => ({
    "main.tf": containers(
      "local.cts",
      "  ostemplate = each.value.image",
      `{\n${images.map((image, index) => `    ct${index} = { ${ENTRY}, image = "${image}" }\n`).join("")}  }`,
    ),
  });

  test("is copied, with a warning, if all entries agree", async () => {
    const { tree, said } = await importing(withImages("a", "a"));
    expect(tree["main.tf"]).toMatch(/dns = \{.*image = "a"/);
    expect(said).toEqual(['its entry has the image of "ct1", which the cluster cannot confirm']);
  });

  test("is never a password", async () => {
    const files = { "main.tf": withImages("hunter2")["main.tf"].replaceAll(/ostemplate|image/g, "password") };
    const result = await importing(files);
    expect(result).toMatchObject({ status: 2, tree: files, said: [expect.stringContaining("tfpx copies none")] });
  });

  test("is not guessed if they do not, but taken from --like", async () => {
    expect(codesOf((await importing(withImages("a", "b"))).problems)).toEqual(["unknown-argument"]);
    expect((await importing(withImages("a", "b"), { flags: ["--like", "ct0"] })).tree["main.tf"]).toMatch(
      /dns = \{.*image = "a"/,
    );
  });
});

test.each([
  ["creates another resource", 'resource "x_dns" "a" {\n  for_each = local.cts\n}\n', /also create x_dns.a\["dns"\]/],
  [
    "changes another resource",
    'resource "x_file" "a" {\n  text = join(",", keys(local.cts))\n}\n',
    /also change x_file.a.text/,
  ],
])("an entry that %s needs --allow-side-effects", async (_, other, message) => {
  const files = { "main.tf": overLocal() + other };
  expect(await importing(files)).toMatchObject({ status: 2, tree: files, said: [expect.stringMatching(message)] });
  expect(await importing(files, { flags: ["--allow-side-effects"] })).toMatchObject({
    status: 0,
    said: [expect.stringMatching(message)],
  });
});

test.each([
  [
    "changes another guest",
    overLocal('  cpuunits = each.key == "dns" ? null : length(local.cts)'),
    /change proxmox_lxc.cts\["mail"\].cpuunits/,
  ],
  [
    "fails a condition",
    `${overLocal()}output "a" {\n  value = 1\n  precondition {\n    condition = length(local.cts) < 2\n  }\n}\n`,
    /make the plan fail/,
  ],
])("no flag lets in an entry that %s", async (_, main, message) => {
  const result = await importing({ "main.tf": main }, { flags: ["--allow-side-effects", "--allow-changes"] });
  expect(result).toMatchObject({
    status: 2,
    tree: { "main.tf": main },
    stored: [],
    said: [expect.stringMatching(message)],
  });
});

test("nothing is added to a map that another workspace has too", async () => {
  const files = { "main.tf": overLocal(), "terraform.tfstate.d/lab/terraform.tfstate": "" };
  expect((await importing(files)).said).toEqual([
    expect.stringMatching(/create proxmox_lxc.cts\["dns"\] in workspace/),
  ]);
});

test("a saved change is proved again and written", async () => {
  const guests = [{ ...CONTAINER, config: { ...CONTAINER.config, cores: 4 } }];
  const place = await site({ provider: TELMATE, files: { "main.tf": overLocal() }, guests });
  expect((await place.run(["import", "--vmid", "250", ...INTO, "--out", "saved.json"])).status).toBe(0);
  const { status, output } = await place.run(["apply-patch", "saved.json"]);
  expect([status, place.resources().length], output).toEqual([0, 1]);
});

test.each([
  [
    ["--all", "--into", "proxmox_lxc.other"],
    /is not a resource or a module call with for_each\W+Those with guests are proxmox_lxc.cts/,
  ],
  [["--all", ...INTO, "--like", "x"], /has no such key\W+It has mail/],
  [INTO, /--into needs guests/],
])("%j is refused", async (flags, message) => {
  const place = await site({ provider: TELMATE, files: { "main.tf": overLocal() }, guests: [CONTAINER] });
  expect(await place.run(["import", ...flags])).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
});

test("a set of names gets one more name", async () => {
  const block = containers("toset(local.cts)", "", '["mail"«→, "dns"»]')
    .replace("each.value.node", '"birch"')
    .replace("each.value.memory", "1024")
    .replace(/ +vmid.*\n/, "");
  const [before, after] = sides({ "main.tf": block });
  expect(await importing(before)).toMatchObject({ status: 0, tree: after, said: [] });
});
