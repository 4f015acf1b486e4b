import { expect, test } from "vitest";
import { parseState } from "../../src/terraform/state.ts";
import { atFile, refusal, stateText } from "../changes/fixtures.ts";
import { temporaryTree } from "../support/tree.ts";

function read(text) {
  return atFile(temporaryTree({ "state.json": text })).store.read();
}

test("gives instances with their provider, and leaves deposed objects out", () => {
  const text = 'module.a.provider["registry.terraform.io/Telmate/proxmox"].second';
  const marked = [[{ type: "get_attr", value: "id" }]];
  const instances = [
    { index_key: "x", deposed: "00000001", attributes: { id: "old" } },
    { index_key: "x", status: "tainted", attributes: { id: "new" }, sensitive_attributes: marked },
  ];
  const resource = { module: 'module.a.module.b["d.b"]', mode: "managed", type: "t", name: "n" };
  expect(parseState(stateText({ resources: [{ ...resource, provider: text, instances }] }), "s").instances).toEqual([
    {
      ...resource,
      address: 'module.a.module.b["d.b"].t.n["x"]',
      key: "x",
      provider: { source: "telmate/proxmox", alias: "second", module: "module.a", text },
      attributes: { id: "new" },
      sensitive: ["id"],
      tainted: true,
    },
  ]);
});

test("a BOM and CRLF change nothing", async () => {
  expect(await read(`\uFEFF${stateText().replaceAll("\n", "\r\n")}`)).toEqual(await read(stateText()));
});

test.for(["", "\n", stateText({ lineage: "", serial: 0, resources: [] })])("%j is no state yet", async (text) => {
  expect(await read(text)).toBeUndefined();
});

test.for([
  ['{"password": hunter2}', "not valid JSON"],
  [stateText().slice(0, 300), "not valid JSON"],
  [stateText({ version: 3 }), "unexpected version"],
  ["[]", "unexpected content"],
  [stateText({ resources: [{ mode: "managed" }] }), "unexpected resources.0.type"],
  ['{"serial":1,"lineage":"x","meta":{},"encrypted_data":"AAAA","encryption_version":"v0"}', "Leave out --state"],
])("refuses a file that is no plain state (%#)", async ([text, cause]) => {
  const message = await refusal(() => read(text));
  expect(message).toContain(cause);
  expect(message).not.toContain("hunter2");
});

test("a missing state file is taken for a mistyped name", async () => {
  expect(await refusal(() => atFile(temporaryTree()).store.read())).toContain("Check the path after --state");
});
