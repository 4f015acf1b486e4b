import { expect, test } from "vitest";
import { estate } from "../support/estate.ts";
import { tfpx } from "../support/run.ts";
import { BPG_VM } from "../support/states.ts";

const TEXT = "a\u009b2J\u202eb\u200f\u2028\x1b]0;c\x07\rd\nFORGED";
const RAW = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\u2028]|^\s*FORGED/mu;
const WEB = `${BPG_VM}.web`;
const block = (label, vmid) => `resource "${BPG_VM}" "${label}" {\n  node_name = "alder"\n  vm_id = ${vmid}\n}\n`;

/** A managed guest, one that has the VMID of a new block, and one that is locked, all with such text. */
async function hostileSite() {
  const guest = { name: TEXT, tags: TEXT, config: { description: TEXT } };
  const site = await estate({
    files: { "main.tf": block("web", 101) + block("new", 150) },
    guests: { [WEB]: { node: "alder", vmid: 101, name: "web" } },
    cluster: { guests: [150, 151].map((vmid) => ({ ...guest, vmid })) },
  });
  Object.assign(site.cluster.guest(101).config, { name: TEXT, description: TEXT, tags: TEXT });
  site.cluster.setLock(151, TEXT);
  site.move({ [WEB]: "birch" });
  return site;
}

test.each([
  "status",
  "diff",
  "sync --dry-run",
  "check --require-cluster",
  "import --all --dry-run --provider bpg",
  "import --missing --dry-run",
  "import",
  "sync-nodes --dry-run",
  "disk diff",
])("%s shows a guest's control characters and line breaks as text", async (line) => {
  const site = await hostileSite();
  const [text, json] = [await site.run(line.split(" ")), await site.run([...line.split(" "), "--json"])];
  expect(text.output + json.output).toContain("FORGED");
  expect(text.output).not.toMatch(RAW);
  expect(json.output).not.toMatch(RAW);
});

test("JSON still gives the text itself", async () => {
  const { cwd, env, cluster } = await hostileSite();
  cluster.guest(150).config.name = "a\u009b\u202eb";
  const { stdout } = await tfpx(["external", "locate"], { cwd, env, stdin: '{"vmid":"150"}' });
  expect(stdout).not.toMatch(RAW);
  expect(JSON.parse(stdout).name).toBe("a\u009b\u202eb");
});

test.each(["github", "sarif"])("so does a report in the format %s", async (format) => {
  const { output } = await (await hostileSite()).run(["check", "--require-cluster", "--format", format]);
  expect(output).toContain("FORGED");
  expect(output).not.toMatch(RAW);
});
