import { expect, test } from "vitest";
import { COMMANDS } from "../../src/commands/index.ts";
import { notesOnPassedFlags } from "../../src/commands/shared/misspelt.ts";
import { nearestAddress } from "../../src/terraform/nearest-address.ts";
import { estate } from "../support/estate.ts";
import { tfpx } from "../support/run.ts";
import { temporaryTree } from "../support/tree.ts";

const container = (name) => `resource "proxmox_lxc" "${name}" {\n  target_node = "alder"\n  vmid = 100\n}\n`;
const run = (line, files = { "main.tf": "" }) => tfpx(line.split(" "), { cwd: temporaryTree(files) });

test.each([
  ["staus", "status"],
  ["snyc", "sync"],
  ["Plan", "plan"],
  ["--chdir . doctr --json", "doctor"],
  ["disk-diff", "disk diff"],
  ["disks diff", "disk"],
  ["disk pach", "disk patch"],
  ["patch", "disk patch"],
  ["licences", "licenses"],
  ["version", "--version"],
  ["status --hlep", "--help"],
  ["sync --dryrun", "--dry-run"],
  ["sync -dry", "--dry-run"],
  ["sync-nodes --no-pin", "--no-pins"],
  ["status --varfile=s3cr3t", "--var-file"],
  ["status --tokn s3cr3t --recursiv", undefined],
  ["disk push --yse", "--yes"],
  ["check --no-restrat", "--no-restart"],
  ["exec --copys 2 -- true", "--copies"],
  ["explain node-drfit", "node-drift"],
  ["validate", undefined],
  ["explain constructor", undefined],
])("`tfpx %s` is an error that suggests %s", async (line, meant) => {
  const { status, stderr } = await run(line);
  expect([status, /Did you mean (.*?)\?/.exec(stderr)?.[1]]).toEqual([1, meant]);
  expect(stderr).toMatch(/lists (the commands|its flags|the codes)\.\n$/);
  expect(stderr).not.toContain("s3cr3t");
});

test("a misspelt --skip is a warning on stderr, and changes neither the status nor the document", async () => {
  const files = { "main.tf": container("a") + container("b") };
  const misspelt = await run("check --offline --json --skip duplicate-vmd", files);
  const { status, stdout } = await run("check --offline --json", files);
  expect(misspelt).toMatchObject({ status, stdout, stderr: expect.stringContaining("Did you mean duplicate-vmid?") });
  expect((await run("check --offline --skip from-a-later-release")).status).toBe(0);
  expect(await run("check --offline --skip duplicate-vmid", files)).toMatchObject({ status: 0, stderr: "" });
});

test("a flag for the binary gets a note if it is close to one of tfpx's, and none of the binary's own is", async () => {
  const real = `auto-approve backup compact-warnings concise consolidate-errors consolidate-warnings deprecation destroy
    detailed-exitcode exclude exclude-file generate-config-out input invoke json json-into lock lock-timeout no-color out
    parallelism refresh refresh-only replace show-sensitive state state-out target target-file var var-file`;
  for (const entry of COMMANDS.filter(({ usage }) => /^(plan|apply|destroy)$/.test(usage)))
    expect(
      await notesOnPassedFlags(
        entry,
        real.split(/\s+/).map((name) => `-${name}`),
      ),
    ).toEqual([]);
  expect((await run("plan --no-restrat --binary absent")).stderr).toMatch(
    /^Note: .* Did you mean --no-restart\?\nError/,
  );
});

test.each([
  ['module.app["a"].t.wbe', 'module.app["a"].t.web'],
  ["t.web", 'module.app["a"].t.web'],
  ["module.ap", "module.app"],
  ['t.db["prd"]', 't.db["prod"]'],
  ["t.bd", "t.db"],
  ["module.monitoring", undefined],
])("the address nearest to %s is %s", (typed, meant) => {
  expect(nearestAddress(typed, ['module.app["a"].t.web', 't.db["prod"]'])).toBe(meant);
});

test.each([
  "status",
  "diff",
  "sync",
  "sync-nodes",
  "sync-nodes --unpin",
  "push-nodes",
  "disk diff",
  "disk push",
  "relink",
])("%s suggests an address, and runs nothing on it", async (command) => {
  const site = await estate({ files: { "main.tf": container("web") }, guests: { "proxmox_lxc.web": "alder" } });
  const { status, error } = await site.json([...command.split(" "), "proxmox_lxc.wbe"]);
  expect([status, error.cures[0]]).toEqual([1, { text: "Did you mean proxmox_lxc.web?", steps: [] }]);
});
