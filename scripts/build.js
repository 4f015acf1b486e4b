// Bundles the CLI with its dependencies, so that an install needs no compiler and starts quickly.
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");
const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

/** The licences of the packages whose code is shipped, which ask to be passed on with it. */
function notices(paths) {
  const packages = new Set(
    paths.flatMap((path) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(path)?.[0] ?? []),
  );
  return [...packages].sort().map((directory) => {
    const { name, version, license } = readJson(directory, "package.json");
    const texts = readdirSync(directory).filter((file) => /^licen[cs]e/i.test(file));
    return [
      `# ${name} ${version} (${license})`,
      ...texts.map((file) => readFileSync(join(directory, file), "utf8")),
    ].join("\n\n");
  });
}

/**
 * Node takes longer to find and link a small file than to read a large one, so the lower layers are two files. The first
 * group that wants a module gets it, with all that it imports. `external`, and a command's first pull, need only "base".
 */
const groups = Object.entries({
  base: /^src.(support(?!.launch)|pve(?!.transport.pool)|terraform|providers.connection|project.(clusters|matching))\b/,
  core: /^src.(hcl|providers|project|rewrite|changes|drift)\b/,
}).map(([name, paths]) => ({ name, test: (id) => paths.test(relative(root, id)) }));

rmSync(dist, { recursive: true, force: true });
const { output } = await build({
  cwd: root,
  input: "src/cli.ts",
  platform: "node",
  resolve: {
    // jsonc-parser's main file is UMD, whose requires a bundler cannot follow.
    mainFields: ["module", "main"],
    alias: { "string-width": join(root, "scripts/string-width.js") },
  },
  transform: { define: { BUNDLED: "true" } },
  checks: { eval: false, pluginTimings: false },
  output: { dir: dist, format: "esm", minify: { mangle: false }, codeSplitting: { groups } },
});
const assets = Object.entries(readJson(root, "src/hcl/assets.json")).map(([name, specifier]) => {
  const path = createRequire(import.meta.url).resolve(specifier);
  copyFileSync(path, join(dist, name));
  return path;
});
const bundled = output.flatMap((chunk) => chunk.moduleIds ?? []).filter((id) => !id.startsWith("\0"));
writeFileSync(join(dist, "LICENSES.md"), notices([...bundled, ...assets]).join("\n\n"));
