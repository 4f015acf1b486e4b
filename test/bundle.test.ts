import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { clusterFor } from "./pve/support.ts";
import { BIN } from "./support/run.ts";
import { temporaryTree } from "./support/tree.ts";

test("external runs without the HCL parser, which would double its start-up", async () => {
  const [cluster, cwd] = [await clusterFor(), temporaryTree()];
  for (const name of ["bin", "dist", "package.json"])
    cpSync(join(BIN, "../..", name), join(cwd, name), { recursive: true });
  rmSync(join(cwd, "dist/tree-sitter-hcl.wasm"));
  const env = { TFPX_ENDPOINT: cluster.endpoint, TFPX_API_TOKEN: cluster.token, TFPX_INSECURE: "1" };
  const options = { cwd, env, extendEnv: false, input: "{}" };
  const { stdout } = await execa(process.execPath, ["bin/tfpx.js", "external", "nodes"], options);
  expect(JSON.parse(stdout).count).toBe("3");
});
