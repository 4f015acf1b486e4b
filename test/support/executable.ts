import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

const SCRIPT = fileURLToPath(new URL("../../scripts/build-binary.js", import.meta.url));

/** Packs the bundle that is built already into a single file in this directory, and gives its path. */
export async function buildExecutable(directory) {
  await execa(process.execPath, [SCRIPT, directory]);
  return join(directory, process.platform === "win32" ? "tfpx.exe" : "tfpx");
}
