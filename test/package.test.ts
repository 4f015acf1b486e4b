import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { testWith } from "./support/binaries.ts";
import { estate } from "./support/estate.ts";
import { cleanEnvironment } from "./support/run.ts";
import { temporaryTree } from "./support/tree.ts";

const CHECKOUT = fileURLToPath(new URL("..", import.meta.url));
const inside = (cwd, env) => execa({ cwd, env: cleanEnvironment(env), extendEnv: false });

/** The main job, with a pin so that both parsers are needed. */
async function expectToWork(source) {
  const home = temporaryTree({ "package.json": "{}" });
  await inside(home)`npm install --prefer-offline ${source}`;
  expect(readdirSync(join(home, "node_modules")).filter((name) => !name.startsWith("."))).toEqual(["tfpx"]);
  const files = { "main.tf": 'resource "proxmox_lxc" "ct" {\n  count       = 2\n  target_node = "alder"\n}\n' };
  const site = await estate({ files, guests: { "proxmox_lxc.ct[0]": "alder", "proxmox_lxc.ct[1]": "alder" } });
  site.cluster.move(101, "birch");
  await inside(site.cwd, site.env)`${join(home, "node_modules/.bin/tfpx")} sync-nodes --state ${site.statePath}`;
  expect(site.files()["tfpx_pins.tf"]).toContain('"proxmox_lxc.ct[1]" = "birch"');
}

test("the packed tarball runs outside the checkout", async () => {
  // A copy without `prepare`, which would rebuild the bundle under the other tests.
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
  const copy = temporaryTree({ "package.json": JSON.stringify(manifest) });
  for (const part of manifest.files) cpSync(join(CHECKOUT, part), join(copy, part), { recursive: true });
  const { stdout } = await inside(copy)`npm pack --silent`;
  await expectToWork(join(copy, stdout));
});

testWith("git")("an install from git builds itself", { timeout: 600_000 }, async ({ skip }) => {
  if (!existsSync(join(CHECKOUT, ".git"))) skip("needs a git checkout");
  await expectToWork(`git+file://${CHECKOUT}`);
});

test("the demo follows a failover", async () => {
  const { stdout } = await inside(CHECKOUT)`npm run demo`;
  expect(stdout).toMatch(
    /fail: node down.*\+ {2}node_name {4}= "birch".*birch +birch +birch +keep its node.*your own cluster/s,
  );
});
