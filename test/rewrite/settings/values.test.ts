import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DB, each, expectEdits, ONE, overMap, overYaml, rootModule, set, sides, single, tags, WEB } from "./support.ts";

const main = (body) => ({ "main.tf": single(body) });

describe("in a block of its own", () => {
  test.each([
    ["a literal", "  memory = «2048→4096» # plenty", [set("memory", 4096)]],
    ["a quoted number", '  memory = "«2048→4096»"', [set("memory", 4096)]],
    ["a product", "  memory = «2→6» * 1024", [set("memory", 6144)]],
    ["a product that does not come out even", "  memory = «2 * 1024→5000»", [set("memory", 5000)]],
    ["a new argument", '  name = "a"«→\n  boot = true»', [set("boot", true)]],
    ["a new nested argument", "  memory {\n    size = 1«→\n    free = 2»\n  }", [set("memory[0].free", 2)]],
    [
      "a change and an addition on one line",
      "  memory {« size = 1 →\n    size = 3\n    free = 2\n  »}",
      [set("memory[0].size", 3), set("memory[0].free", 2)],
    ],
    ["a heredoc", '  text = «<<-EOT\n    old\n  EOT→"new"»', [set("text", "new")]],
    ["tags in their owner's order", '  tags = ["z", «"b", →»"a"]', [tags(["a", "z"])]],
    ["the last tags", '  tags = ["z"«, "b", "a"→»]', [tags(["z"])]],
    ["tags with comments", '  tags = [\n    "z", # why«\n    "b",→»\n    "a", # because\n  ]', [tags(["a", "z"])]],
    ["new tags", '  tags = [\n    "z", # why«→\n    "a",\n    "b",»\n  ]', [tags(["a", "b", "z"])]],
    ["an order", '  boot = [«"a", "b"→"b", "a"»]', [set("boot", ["b", "a"])]],
    ["a new first item", '  boot = [«"a"→"b", "a"»]', [set("boot", ["b", "a"])]],
    ["an item that goes, and one that comes last", '  boot = [«"a", "b"→"b", "c"»]', [set("boot", ["b", "c"])]],
  ])("%s", (_, body, edits) => expectEdits(main(body), { [ONE]: edits }));
});

describe("in the guest's entry", () => {
  const ip = '  ip = "ip=${each.value.ip}/24,gw=${each.value.gw}"';
  const address = 'ip = optional(string, "10.0.0.2"), gw = optional(string, "10.0.0.1")';
  const list = "tags = optional(list(string), [])";
  const nested = "net = optional(object({ vlan = optional(number), mtu = optional(number, 1500) }), {})";
  test.each([
    ["a default", "gb = optional(number, 2)", "  gb = each.value.gb", "«{}→{ gb = 4 }»", [set("gb", 4)]],
    [
      "two defaults",
      "a = optional(number, 2), b = optional(bool)",
      "  a = each.value.a\n  b = each.value.b",
      "«{}→{ a = 4, b = true }»",
      [set("a", 4), set("b", true)],
    ],
    ["a factor", "gb = optional(number, 2)", "  mb = each.value.gb * 1024", "{ gb = «2→1.5» }", [set("mb", 1536)]],
    [
      "a default factor",
      "gb = optional(number, 2)",
      "  mb = 1024 * each.value.gb",
      "«{}→{ gb = 8 }»",
      [set("mb", 8192)],
    ],
    ["a hole", address, ip, '{ ip = "10.0.0.«5→6»" }', [set("ip", "ip=10.0.0.6/24,gw=10.0.0.1")]],
    [
      "two holes",
      address,
      ip,
      '{ ip = "10.0.«0→9».5"«→, gw = "10.0.9.1"» }',
      [set("ip", "ip=10.0.9.5/24,gw=10.0.9.1")],
    ],
    [
      "a format",
      "n = optional(number, 1)",
      '  ip = format("10.0.0.%d/24", each.value.n)',
      "{ n = «2→7» }",
      [set("ip", "10.0.0.7/24")],
    ],
    [
      "a host number",
      "n = optional(number, 1)",
      '  ip = "${cidrhost("10.0.0.0/16", each.value.n)}/16"',
      "{ n = «2→257» }",
      [set("ip", "10.0.1.1/16")],
    ],
    [
      "a switch",
      "on = optional(bool, true)",
      "  agent = each.value.on ? 1 : 0",
      "«{}→{ on = false }»",
      [set("agent", 0)],
    ],
    ["a negation", "off = optional(bool, true)", "  on = !each.value.off", "{ off = «true→false» }", [set("on", true)]],
    [
      "a guarded template",
      "ip = optional(string)",
      '  ip = each.value.ip == null ? "ip=dhcp" : "ip=${each.value.ip}"',
      '«{}→{ ip = "10.0.0.5/24" }»',
      [set("ip", "ip=10.0.0.5/24")],
    ],
    [
      "a guarded template, back",
      "ip = optional(string)",
      '  ip = each.value.ip == null ? "ip=dhcp" : "ip=${each.value.ip}"',
      '{ ip = «"10.0.0.5/24"→null» }',
      [set("ip", "ip=dhcp")],
    ],
    ["joined tags", list, '  tags = join(";", each.value.tags)', '{ tags = ["z"«→, "a"»] }', [tags("a;z")]],
    [
      "joined tags, the last of which goes",
      list,
      '  tags = join(",", each.value.tags)',
      '{ tags = [«"z"→»] }',
      [tags("")],
    ],
    [
      "tags beside common ones",
      list,
      '  tags = sort(concat(["tf"], each.value.tags))',
      '«{}→{ tags = ["a"] }»',
      [tags(["a", "tf"])],
    ],
    [
      "tags before common ones",
      list,
      '  tags = join(";", distinct(concat(each.value.tags, ["tf"])))',
      '{ tags = ["«x→b»"«→, "c"»] }',
      [tags("b;c;tf")],
    ],
    [
      "a set",
      "tags = optional(set(string), [])",
      "  tags = each.value.tags",
      '{ tags = [«"z", →»"a"] }',
      [tags(["a"])],
    ],
    [
      "guarded tags",
      list,
      '  tags = length(each.value.tags) > 0 ? join(";", each.value.tags) : null',
      '«{}→{ tags = ["a", "b"] }»',
      [tags("a;b")],
    ],
    [
      "joined servers",
      "dns = optional(list(string), [])",
      '  dns = join(" ", each.value.dns)',
      '{ dns = ["a"«→, "b"»] }',
      [set("dns", "a b")],
    ],
    [
      "an object that is a default",
      nested,
      "  net {\n    vlan = each.value.net.vlan\n    mtu  = each.value.net.mtu\n  }",
      "«{}→{ net = { vlan = 5, mtu = 9000 } }»",
      [set("net[0].vlan", 5), set("net[0].mtu", 9000)],
    ],
    [
      "a list of blocks that is a default",
      'nics = optional(list(object({ bridge = string, vlan = optional(number) })), [{ bridge = "b0" }])',
      '  dynamic "net" {\n    for_each = each.value.nics\n    content {\n      vlan = net.value.vlan\n    }\n  }',
      '«{}→{ nics = [{ bridge = "b0", vlan = 5 }] }»',
      [set("net[0].vlan", 5)],
    ],
  ])("%s", (_, attributes, body, web, edits) => expectEdits(overMap(attributes, body, web), { [WEB]: edits }));

  test("a guest's name, although its key is the same", () =>
    expectEdits(overYaml("  name = each.value.name", "web:\n  name: «web→www»\n"), { [WEB]: [set("name", "www")] }));

  test.each([
    ["an item and a key", "  tags:\n  - z # why«→\n  - a\n  gb: 4»\n", [set("gb", 4), tags(["a", "z"])]],
    ["items that go", "  tags:«\n    - a→»\n    - b # why«\n    - c→»\n", [tags(["b"])]],
    ["all items", "  tags:«\n  - a\n  - b→ []»\n  gb: 2\n", [tags([])]],
    ["a flow list", "  tags: [«a, →»b«, c, d→»]\n", [tags(["b"])]],
    ["a block scalar", "  text: «|\n    old→|-\n    new\n\n    lines»\n  gb: 2\n", [set("text", "new\n\nlines")]],
    ["a missing object", "  gb: 2«→\n  net:\n    vlan: 5»\n", [set("vlan", 5)]],
  ])("in YAML, %s", (_, web, edits) => {
    const body = [
      "gb   = try(each.value.gb, 2)",
      "tags = try(each.value.tags, [])",
      'text = lookup(each.value, "text", "")',
      "vlan = try(each.value.net.vlan, null)",
    ];
    return expectEdits(overYaml(`  ${body.join("\n  ")}`, `db: {}\nweb:\n${web}`), { [WEB]: edits });
  });

  test("in JSON", () =>
    expectEdits(
      {
        "main.tf": each(
          "  a = try(each.value.a, 1)\n  b = try(each.value.b, 1)\n  tags = try(each.value.tags, [])",
          'jsondecode(file("g.json"))',
        ),
        "g.json":
          '{\n  "web": {«→"a": 2, "b": 3»},\n  "db": {\n    "tags": [\n      "a"«,\n      "b",\n      "c"→»\n    ]\n  }\n}\n',
      },
      { [WEB]: [set("a", 2), set("b", 3)], [DB]: [tags(["a"])] },
    ));
});

test("a shared operand is changed when all its guests need the same of it", () =>
  expectEdits(
    {
      "main.tf": `locals {\n  gw = "«1→9»"\n}\n${each('  ip = "${each.key},gw=${local.gw}"', 'toset(["db", "web"])')}`,
    },
    { [WEB]: [set("ip", "web,gw=9")], [DB]: [set("ip", "db,gw=9")] },
  ));

test("a hole does not take in text that belongs beside it", async () => {
  const [files] = sides(overMap('gw = optional(string, "1")', '  ip = "gw=${each.value.gw}"', '{ gw = "2" }'));
  expect((await rootModule(files)({ [WEB]: [set("ip", "gw=2,ip6=auto")] })).said).toEqual(["pinned"]);
});

test("a request is met whole or not at all", async () => {
  const [files] = sides(
    overMap("a = optional(number, 1)", "  a = each.value.a\n  b = 1\n  c = each.value.a + 0", "{}"),
  );
  const edited = await rootModule(files)({ [WEB]: [[set("a", 2), set("c", 2), set("b", 2)]] }, { pins: false });
  expect(edited).toEqual({ files, said: [expect.stringMatching(/^its setting is not changed to VALUE: .*shared by/)] });
});

test("one unsafe edit among a guest's many does not make pins of the rest", async () => {
  const names = [..."abcdefghijkl"];
  const body = names.map((name) => `  ${name} = local.${name}`).join("\n");
  const locals = `locals {\n${names.map((name) => `  ${name} = 1`).join("\n")}\n}\n`;
  const edit = rootModule({ "main.tf": locals + single(`${body}\n  z = local.c + 1`) });
  const { said } = await edit({ [ONE]: names.map((name) => set(name, 2)) });
  expect(said).toEqual(names.map((name) => (name === "c" ? "expression replaced" : "value changed")));
});

test("what reads a nested argument is a side effect", async () => {
  const files = {
    "main.tf": `${single("  ip {\n    v4 = 1\n  }")}resource "x_dns" "a" {\n  to = x_vm.vm.ip[0].v4\n}\n`,
  };
  const edit = rootModule(files);
  const edits = { [ONE]: [set("ip[0].v4", 2)] };
  expect(await edit(edits)).toEqual({ files, said: ["its setting is read by x_dns.a.to, which would change with it"] });
  expect((await edit(edits, { allowsSideEffects: true })).said).toEqual(["value changed"]);
});

test("text from the cluster stays text, wherever it is written", async () => {
  const pieces = ["${x}", "%{if}", "$${", '"', "'", "\\", "\n", " ", "#", ": ", "EOT", "é", "a", "- ", "\t"];
  const text = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 6 }).map((parts) => parts.join(""));
  const edit = rootModule({
    "main.tf": [
      single('  a = <<-EOT\n    old\n  EOT\n  b = yamldecode(file("g.yaml")).b\n  c = var.c'),
      'variable "c" {}\nresource "x_vm" "many" {\n  count = 2\n  d     = ""\n}\n',
    ].join(""),
    "g.yaml": "b: |\n  old\n",
    "terraform.tfvars.json": '{"c": ""}',
  });
  for (const [index, value] of fc.sample(text, { seed: 15, numRuns: 25 }).entries()) {
    const own = value + index;
    const { said } = await edit({ [ONE]: [..."abc"].map((name) => set(name, own)), "x_vm.many[0]": [set("d", own)] });
    expect(said, own).toEqual(["value changed", "value changed", "value changed", "pinned"]);
  }
});

test("a list or an object from merged defaults gets a key in the entry, and an entry of a merged piece stays where it is", () =>
  expectEdits(
    {
      "main.tf": `locals {\n  file = yamldecode(file("g.yaml"))\n}\n${each(
        "  gb   = each.value.gb\n  tags = each.value.tags\n  vlan = each.value.net.vlan",
        "{ for name, guest in merge(local.file.old, local.file.new) : name => merge(local.file.defaults, guest) }",
      )}`,
      "g.yaml": [
        "defaults: { gb: 1, tags: [base], net: { vlan: 1, mtu: 1500 } }",
        "old:\n  web:\n    gb: «2→4»«→\n    tags:\n      - base\n      - new\n    net:\n      vlan: 5\n      mtu: 1500»",
        "new:\n  db: {}\n",
      ].join("\n"),
    },
    { [WEB]: [tags(["base", "new"]), set("vlan", 5), set("gb", 4)] },
  ));

test("a missing object is added although other arguments look into it too", () =>
  expectEdits(
    {
      "main.tf": `locals {\n  own = «{}→{ web = { mb = 4 } }»\n}\n${each(
        "  mb   = coalesce(try(local.own[each.key].mb, null), 1)\n  swap = try(local.own[each.key].swap, 0)",
        'toset(["web"])',
      )}`,
    },
    { [WEB]: [set("mb", 4)] },
  ));

test("an operand that others read is not overwritten where it is used", () =>
  expectEdits(
    {
      "main.tf": [
        'locals {\n  on = true\n  ip = "1"\n}\nresource "x_dns" "a" {\n  text = "${local.on}${local.ip}"\n}\n',
        single('  agent = «local.on ? 1 : 0→0»\n  ip    = «"ip=${local.ip}"→"ip=2"»'),
      ].join(""),
    },
    { [ONE]: [set("agent", 0), set("ip", "ip=2")] },
  ));
