import { describe, expect, test } from "vitest";
import { tfpx } from "../support/run.ts";
import { BPG_VM } from "../support/states.ts";
import { temporaryTree } from "../support/tree.ts";

const PLAN = '{"format_version":"1.2","planned_values":{},"configuration":{},"note":"é"}\r\n';
const wide = (text) => Buffer.from(text, "utf16le");

describe.each([
  ["as Windows PowerShell saves it", (text) => wide(`\ufeff${text}`), "not UTF-8 text, but UTF-16"],
  ["in big-endian UTF-16", (text) => wide(`\ufeff${text}`).swap16(), "not UTF-8 text, but UTF-16"],
  ["in UTF-16 without a mark", wide, "not UTF-8 text, but UTF-16"],
  ["in UTF-32", (text) => wide([...`\ufeff${text}`].map((each) => `${each}\0`).join("")), "not UTF-8 text, but UTF-32"],
  ["in Latin-1", (text) => Buffer.from(text, "latin1"), "not UTF-8 text"],
])("a file %s gets its encoding named", (_name, encode, cause) => {
  test.each([
    ["plan.json", PLAN, ["check", "--plan", "plan.json"]],
    ["state.json", '{"version":4,"lineage":"é"}', ["status", "--state", "state.json"]],
    ["change.json", '{"summary":"é"}', ["apply-patch", "change.json", "--state", "none.json"]],
    ["prod.tfvars", 'name = "é"\n', ["check", "--offline", "--var-file", "prod.tfvars"]],
  ])("%s", async (name, text, argv) => {
    const cwd = temporaryTree({ "main.tf": 'variable "name" {}\n', [name]: encode(text) });
    const { status, output } = await tfpx([...argv, "--binary", "false"], { cwd });
    expect(output).toContain(`${name}: ${cause}`);
    expect(output).toContain("Save it as UTF-8");
    expect(status).toBe(1);
  });
});

test("what PowerShell saves as UTF-8, with a byte order mark and CRLF, is read", async () => {
  const saved = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
  const guest = (name) => `resource "${BPG_VM}" "${name}" {\n  node_name = "alder"\n  vm_id = var.id\n}\n`;
  const cwd = temporaryTree({
    "main.tf": saved(`variable "id" {}\n${guest("a")}${guest("b")}`),
    "terraform.tfvars": saved("id = 123\n"),
    "plan.json": `\ufeff${PLAN}`,
  });
  expect((await tfpx(["check", "--offline"], { cwd })).output).toMatch(/VMID 123/);
  expect((await tfpx(["check", "--plan", "plan.json"], { cwd })).output).toContain("no guest is touched");
});

test("a plan with a mode that is not known is refused, and does not pass for one that touches no guest", async () => {
  const change = { address: "a.b", mode: "Managed", type: "a", change: { actions: ["delete"] } };
  const cwd = temporaryTree({
    "main.tf": "",
    "plan.json": JSON.stringify({ ...JSON.parse(PLAN), resource_changes: [change] }),
  });
  const { status, output } = await tfpx(["check", "--plan", "plan.json"], { cwd });
  expect(output).toContain("plan.json: not a plan in JSON format 1 (resource_changes.0.mode is missing or invalid)");
  expect(status).toBe(1);
});
