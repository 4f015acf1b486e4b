// Writes build/tfpx: a copy of this Node with the built package inside, as a single executable application.
// An argument names another folder to write it to.
import { execFileSync } from "node:child_process";
import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { inject } from "postject";
import { build } from "rolldown";

const root = fileURLToPath(new URL("..", import.meta.url));
const folder = resolve(process.argv[2] ?? join(root, "build"));
const name = process.platform === "win32" ? "tfpx.exe" : "tfpx";

function refuse(reason) {
  console.error(`${process.execPath} ${reason}.\nBuild with a Node from nodejs.org.`);
  process.exit(1);
}

/** The executable is a copy of Node, so Node's licence goes with it. */
function licenceOfNode() {
  const places = ["LICENSE", "../LICENSE", "../share/doc/nodejs/LICENSE"];
  const text = places
    .map((place) => join(dirname(process.execPath), place))
    .filter((path) => existsSync(path))
    .map((path) => readFileSync(path, "utf8"))
    .find((each) => each.startsWith("Node.js is licensed"));
  return text ?? refuse("has no LICENSE beside it, which the executable must hold");
}

/** Such an application is one script, which cannot import. So each of Node's modules becomes a call. */
const builtinsAsCalls = {
  name: "builtins-as-calls",
  resolveId: (id) => (isBuiltin(id) ? `\0${id}.cjs` : null),
  load: (id) =>
    /^\0.*\.cjs$/.test(id) ? `module.exports = process.getBuiltinModule(${JSON.stringify(id.slice(1, -4))});` : null,
};

/** Joins the package's own chunks, so that both run the same code. Each is still evaluated only when it is imported. */
async function script(paths) {
  const { output } = await build({
    cwd: root,
    input: "bin/tfpx.js",
    platform: "neutral",
    plugins: [builtinsAsCalls],
    transform: { define: { "import.meta.url": "EXECUTABLE_URL", "import.meta.resolve": "undefined" } },
    checks: { eval: false, pluginTimings: false },
    write: false,
    output: { format: "esm", codeSplitting: false, minify: { mangle: false, compress: false } },
  });
  return `"use strict";
const EXECUTABLE_URL = require("node:url").pathToFileURL(process.execPath).href;
const EMBEDDED = new Map(${JSON.stringify(paths)}.map((path) => [path, () => Buffer.from(require("node:sea").getAsset(path))]));
(async () => {
${output[0].code.replace(/^#!.*/, "")}
})();
`;
}

function filesIn(directory) {
  return readdirSync(join(root, directory), { recursive: true })
    .map((path) => `${directory}/${path.replaceAll(sep, "/")}`)
    .filter((path) => statSync(join(root, path)).isFile());
}

async function writeExecutable(work, licences) {
  const paths = ["LICENSE", ...filesIn("templates"), ...filesIn("dist").filter((path) => !path.endsWith(".js"))];
  const assets = {
    ...Object.fromEntries(paths.map((path) => [path, join(root, path)])),
    "dist/LICENSES.md": "LICENSES.md",
  };
  const config = { main: "tfpx.cjs", output: "blob", assets, useCodeCache: true, disableExperimentalSEAWarning: true };
  writeFileSync(join(work, "LICENSES.md"), licences);
  writeFileSync(join(work, "tfpx.cjs"), await script(paths));
  writeFileSync(join(work, "config.json"), JSON.stringify(config));
  execFileSync(process.execPath, ["--experimental-sea-config", "config.json"], {
    cwd: work,
    encoding: "utf8",
    stdio: "pipe",
  });

  const executable = join(work, name);
  copyFileSync(process.execPath, executable);
  chmodSync(executable, 0o755);
  if (process.platform === "darwin") execFileSync("codesign", ["--remove-signature", executable]);
  await inject(executable, "NODE_SEA_BLOB", readFileSync(join(work, "blob")), {
    sentinelFuse: "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2",
    machoSegmentName: "NODE_SEA",
  });
  // macOS on Arm runs nothing that is unsigned.
  if (process.platform === "darwin") execFileSync("codesign", ["--sign", "-", executable]);
  return executable;
}

const shared = Object.entries(process.config.variables).filter(
  ([key, value]) => /^node_shared/.test(key) && value === true,
);
if (shared.length > 0)
  refuse(`needs libraries beside it (${shared.map(([key]) => key).join(", ")}), and so would its copy`);
const licences = `${readFileSync(join(root, "dist/LICENSES.md"), "utf8")}\n\n# Node.js ${process.versions.node}\n\n${licenceOfNode()}`;

mkdirSync(folder, { recursive: true });
const work = mkdtempSync(join(folder, "work-"));
try {
  renameSync(await writeExecutable(work, licences), join(folder, name));
  console.log(`Wrote ${join(folder, name)}`);
} finally {
  rmSync(work, { recursive: true });
}
