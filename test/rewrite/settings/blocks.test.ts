import { expect, test } from "vitest";
import {
  add,
  DB,
  each,
  expectEdits,
  ONE,
  overMap,
  overYaml,
  remove,
  rootModule,
  set,
  sides,
  single,
  WEB,
} from "./support.ts";

const net = (bridge) => `  net {\n    bridge = "${bridge}"\n  }`;
const dynamic = (type, forEach, content) =>
  `  dynamic "${type}" {\n    for_each = ${forEach}\n    content {\n      ${content.join("\n      ")}\n    }\n  }`;

test.each([
  ["is added last", `${net("a")}«→\n${net("b")}»`, [add("net[1]", { bridge: "b" })]],
  ["is added first", `  name = "x"\n\n«→${net("b")}\n\n»${net("a")}`, [add("net[0]", { bridge: "b" })]],
  [
    "goes while another changes and a third comes",
    `  name = "x"«\n${net("a")}→»\n${net("«b→c»")}«→\n${net("d")}»`,
    [remove("net[0]"), set("net[1].bridge", "c"), add("net[1]", { bridge: "d" })],
  ],
  [
    "brings the blocks around it",
    '  name = "x"«→\n\n  init {\n    dns {\n      domain = "lan"\n    }\n  }»',
    [add("init[0].dns[0]", { domain: "lan" })],
  ],
  [
    "goes into the second of its parents",
    "  ip {\n  }\n  ip {«→\n    v4 {\n      to = 1\n    }»\n  }",
    [add("ip[1].v4[0]", { to: 1 })],
  ],
])("a written block %s", (_, body, edits) => expectEdits({ "main.tf": single(body) }, { [ONE]: edits }));

const NICS = "nics = optional(list(object({ bridge = string, vlan = optional(number) })), ";
const overNics = dynamic("net", "each.value.nics", ["bridge = net.value.bridge", "vlan   = net.value.vlan"]);
const guarded = dynamic("dns", "each.value.dns == null ? [] : [1]", ["servers = each.value.dns"]);
const wrapped = dynamic("dns", "each.value.dns != null ? [each.value.dns] : []", ["domain = dns.value.domain"]);
const switched = dynamic("agent", "each.value.on ? [1] : []", ["trim = each.value.trim"]);

test.each([
  [
    "a new element",
    `${NICS}[])`,
    overNics,
    '{ nics = [{ bridge = "a" }«→, { bridge = "b", vlan = 5 }»] }',
    [add("net[1]", { bridge: "b", vlan: 5 })],
  ],
  [
    "one element less",
    `${NICS}[])`,
    overNics,
    '{ nics = [«{ bridge = "a" }, →»{ bridge = "b" }] }',
    [remove("net[0]")],
  ],
  [
    "a default with one more",
    `${NICS}[{ bridge = "a" }])`,
    overNics,
    '«{}→{ nics = [{ bridge = "a" }, { bridge = "b" }] }»',
    [add("net[1]", { bridge: "b" })],
  ],
  ["a default with one less", `${NICS}[{ bridge = "a" }])`, overNics, "«{}→{ nics = [] }»", [remove("net[0]")]],
  [
    "a value that its condition misses",
    "dns = optional(list(string))",
    guarded,
    '«{}→{ dns = ["a"] }»',
    [add("dns[0]", { servers: ["a"] })],
  ],
  ["a null for its condition", "dns = optional(list(string))", guarded, '{ dns = «["a"]→null» }', [remove("dns[0]")]],
  [
    "an object that its condition misses",
    "dns = optional(object({ domain = string }))",
    wrapped,
    '«{}→{ dns = { domain = "a" } }»',
    [add("dns[0]", { domain: "a" })],
  ],
  [
    "a switch and a value",
    "on = optional(bool, false), trim = optional(bool, false)",
    switched,
    "«{}→{ on = true, trim = true }»",
    [add("agent[0]", { trim: true })],
  ],
])("a generated block needs %s", (_, attributes, body, web, edits) =>
  expectEdits(overMap(attributes, body, web), { [WEB]: edits }),
);

test("blocks inside a generated one take their values from its element", () =>
  expectEdits(
    overYaml(
      dynamic("ip", "each.value.ips", ["v4 {", "  address = ip.value.cidr", "}"]),
      "db:\n  ips: []\nweb:\n  ips:\n    - cidr: a«→\n    - cidr: b»\n",
    ),
    { [WEB]: [add("ip[1]", { "v4[0].address": "b" })] },
  ));

test("a shared block is added when all its guests need it, and is not removed for one", async () => {
  const edit = rootModule({ "main.tf": each(net("a"), 'toset(["db", "web"])') });
  const added = [add("net[1]", { bridge: "b" })];
  expect((await edit({ [WEB]: added, [DB]: added })).said).toEqual(["block added", "block added"]);
  expect((await edit({ [WEB]: [remove("net[1]")] })).said).toEqual([expect.stringContaining("the block is shared by")]);
});

test("no block is added at an index that counts on a removal which failed", async () => {
  const files = { "main.tf": single(dynamic("net", "range(1)", ['bridge = "a"'])) };
  const { files: after } = await rootModule(files)({ [ONE]: [remove("net[0]"), add("net[0]", { bridge: "b" })] });
  expect(after).toEqual(files);
});

const CARDS = "cards = optional(list(object({ bridge = string, ip = string })), [])";
const overCards = dynamic("net", "each.value.cards", ["bridge = net.value.bridge"]);
const addresses = dynamic("ip", "each.value.cards", ["address = ip.value.ip"]);
const second = '  ip1 = length(each.value.cards) > 1 ? "ip=${each.value.cards[1].ip}" : ""';
const cards = (change) => `{ cards = [{ bridge = "a", ip = "1" }«${change}»] }`;
const CARD = ', { bridge = "b", ip = "2" }';

test.each([
  ["two blocks come", addresses, `→${CARD}`, [add("net[1]", { bridge: "b" }), add("ip[1]", { address: "2" })]],
  ["two blocks go", addresses, `${CARD}→`, [remove("net[1]"), remove("ip[1]")]],
  ["a block and an argument come", second, `→${CARD}`, [set("ip1", "ip=2"), add("net[1]", { bridge: "b" })]],
  ["a block and an argument go", second, `${CARD}→`, [set("ip1", ""), remove("net[1]")]],
])("with one element, %s", (_, other, change, edits) =>
  expectEdits(overMap(CARDS, `${other}\n${overCards}`, cards(change)), { [WEB]: [edits] }),
);

test("an element stays if it also gives a block that is to stay", async () => {
  const [files] = sides(overMap(CARDS, `${addresses}\n${overCards}`, cards(`${CARD}→`)));
  expect(await rootModule(files)({ [WEB]: [remove("net[1]")] })).toEqual({
    files,
    said: [expect.stringContaining('it would also change x_vm.vm["web"].ip[1]')],
  });
});

test.each([
  [">= 0", -1],
  ["> 0", 0],
  ["!= -1", -1],
])("a number is made to fail `%s`", (condition, unset) =>
  expectEdits(
    overMap(
      "order = optional(number, -1)",
      dynamic("start", `each.value.order ${condition} ? [1] : []`, ["order = each.value.order"]),
      `{ order = «2→${unset}» }`,
    ),
    { [WEB]: [remove("start[0]")] },
  ),
);
