// Bundles the CLI with its dependencies, so that an install needs no compiler and starts quickly.
import { copyFile, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");
const WASM = ["web-tree-sitter/web-tree-sitter.wasm", "@tree-sitter-grammars/tree-sitter-hcl/tree-sitter-hcl.wasm"];

await rm(dist, { recursive: true, force: true });
await build({
  cwd: root,
  input: "src/cli.ts",
  platform: "node",
  // jsonc-parser's main file is UMD, whose requires a bundler cannot follow.
  resolve: { mainFields: ["module", "main"] },
  transform: { define: { BUNDLED: "true" } },
  checks: { eval: false, pluginTimings: false },
  output: { dir: dist, format: "esm", minify: { mangle: false } },
});
for (const file of WASM) {
  await copyFile(createRequire(import.meta.url).resolve(file), join(dist, basename(file)));
}
